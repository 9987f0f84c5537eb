"""Talks to a VISA address with pyvisa-py, and prints what came back as JSON."""
import json
import sys

import pyvisa

address = sys.argv[1]
manager = pyvisa.ResourceManager("@py")
with manager.open_resource(address, read_termination="\n", write_termination="\n", timeout=20000) as device:
    result = {
        "block": device.query_binary_values("BLOCK? 3000", datatype="B", container=bytes).hex(),
        "echo": device.query("ECHO? " + "x" * 2500),
    }
    if address.endswith("INSTR"):
        device.write("HELD?")
        device.timeout = 20
        try:
            device.read()
        except pyvisa.VisaIOError as error:
            result["silence"] = error.abbreviation
        device.timeout = 20000
        device.clear()
    result["identity"] = device.query("*IDN?")
print(json.dumps(result))
