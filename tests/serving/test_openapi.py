"""The server does what its OpenAPI description says, whatever it is sent."""

import subprocess
import sys


def test_schemathesis_finds_no_server_error_and_no_undescribed_answer(serve, tmp_path):
    server = serve()
    checks = (
        "not_a_server_error,status_code_conformance,content_type_conformance,"
        "response_schema_conformance,response_headers_conformance"
    )
    options = ["--checks", checks, "--max-examples", "25", "--seed", "1", "--workers", "1"]
    options += ["--phases", "coverage,fuzzing", "--suppress-health-check", "all"]
    options += ["--exclude-path", "/v1/refit"]  # it takes no input, and seconds a call
    url = str(server.base_url.join("/openapi.json"))
    command = [sys.executable, "-m", "schemathesis.cli", "run", url, *options]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stdout[-5000:] + result.stderr
    assert server.metric('clicks_total{outcome="recorded"}') > 0
    server.kill()
    assert serve().model()["clicks"] > 0  # all that it accepted can be replayed
