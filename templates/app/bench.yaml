# Try the app with: benchgate up --config bench.yaml
name: desk
devices:
  - name: board
    app: .
    allowDeploy: true # lets an admin replace the app with "benchgate app deploy"
    simulate: true # For a real board, give its serial instead, as in serial: "2416001B97".
