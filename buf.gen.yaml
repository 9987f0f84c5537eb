version: v2
clean: true
plugins:
  - local: protoc-gen-ts_proto
    out: libs/contracts/src/generated
    opt:
      - outputServices=grpc-js
      - importSuffix=.js
      - outputJsonMethods=false
      - esModuleInterop=true
      - env=node
