"""All that imports OpenVINO: running graphs on the CPU, converting them, and int8."""
