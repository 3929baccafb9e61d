"""Records a mode of the program: record.py TRACEMILL /app/Spans.dll hub|worker STEM."""
import signal
import subprocess
import sys
import time
from pathlib import Path

tracemill, assembly, mode, stem = sys.argv[1:]
with subprocess.Popen(["dotnet", assembly, mode], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
                      bufsize=1, cwd=Path(assembly).parent) as program:
    assert program.stdin and program.stdout
    program.stdout.readline()
    command = [tracemill, "record", str(program.pid), "-p", "latency", "-o", f"{stem}.nettrace.zst"]
    with subprocess.Popen(command) as recorder:
        time.sleep(1)
        program.stdin.write("\n")
        Path(f"{stem}.printed.txt").write_text("".join(iter(program.stdout.readline, "done\n")))
        time.sleep(1 if mode == "worker" else 0)  # the export hangs for long enough
        recorder.send_signal(signal.SIGINT)
