"""JavaScript, Java, Rust and CPython's generated code get their names with no flag of ours."""

import os
import shutil
from pathlib import Path

import pytest
from support import by_name, findings, run, summary, waveprof


def tools(name, variable):
    """The one on the PATH, and others that `variable` lists with colons between."""
    missing = pytest.mark.skipif(not shutil.which(name), reason=f"{name} is not installed")
    return [pytest.param(name, marks=missing), *filter(None, os.getenv(variable, "").split(":"))]


def record(*command, **options):
    output = waveprof("record", "-q", "-d", "capture", "--", *command, **options)
    result = summary("capture")
    return output, result, by_name(result["functions"])


def total(rows, name):
    return rows.get(name, {}).get("total_samples", 0)


SCRIPT = """\
function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
const größe = { count: () => { let sum = 0; for (let i = 0; i < 1e6; i++) sum ^= i; return sum; } };
function repeat(work) {
  for (const end = process.cpuUsage().user + 200e3; process.cpuUsage().user < end; ) work();
}
function blocks() { require("child_process").execSync("sleep 0.2"); }
repeat(() => fib(24));
repeat(größe.count);
setTimeout(blocks);
console.log(process.execArgv, process.env.NODE_OPTIONS);
"""


@pytest.mark.parametrize("flags", [[], ["--max-opt=0"]], ids=["compiled", "interpreted"])
@pytest.mark.parametrize("node", tools("node", "WAVEPROF_NODES"))
def test_javascript(node, flags):
    if flags and run(node, *flags, "-e", "", status=None).returncode != 0:
        flags = ["--no-opt", "--no-sparkplug"]
    Path("app.js").write_text(SCRIPT)
    output, result, rows = record(node, *flags, "app.js")
    assert output.stdout == run(node, *flags, "app.js").stdout
    assert sorted(os.listdir()) == ["app.js", "capture"]
    assert total(rows, "fib") > 100
    assert rows["fib"]["hottest_line"].endswith("/app.js:1")
    assert rows["repeat"]["hottest_line"] in ("", f"{Path.cwd()}/app.js:3")
    assert total(rows, "repeat") > total(rows, "fib") + 100
    assert total(rows, "<anonymous:7>") + total(rows, "count") > 0
    assert total(rows, "[generated code]") + total(rows, "[incomplete stack]") < 40
    assert not by_name(result["waiting"])["blocks"]["idle"]
    assert findings("capture")["blocked-event-loop"]["subject"] == "blocks"


JAVA = """\
import java.lang.management.*;
public class App {
  static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
  static void work() {
    ThreadMXBean clock = ManagementFactory.getThreadMXBean();
    long end = clock.getCurrentThreadUserTime() + 300000000;
    while (clock.getCurrentThreadUserTime() < end && fib(25) > 0) continue;
  }
  static void naps() throws Exception { Thread.sleep(200); }
  public static void main(String[] arguments) throws Exception { work(); naps(); }
}
"""


@pytest.mark.parametrize("java", tools("java", "WAVEPROF_JAVAS"))
def test_java(java):
    compiler = shutil.which(java + "c")
    if not compiler:
        pytest.skip("javac is not installed")
    Path("App.java").write_text(JAVA)
    run(compiler, "App.java")
    for flags in [], ["-Xint"]:
        shutil.rmtree("capture", ignore_errors=True)
        output, result, rows = record(java, *flags, "App")
        assert (output.stdout, output.stderr) == ("", "")
        fib = rows["App.fib"]["self_samples"]
        assert fib > 200
        assert total(rows, "JavaMain") >= total(rows, "App.main") >= total(rows, "App.work")
        assert total(rows, "App.work") > 0.95 * fib
        assert total(rows, "[generated code]") < 10
        busy = [row for row in result["waiting"] if not row["idle"] and row["blocked_ns"] > 0.15e9]
        assert [row["name"] for row in busy] == ["App.naps"]
        assert busy[0]["main_thread_ns"] == busy[0]["blocked_ns"]


RUST = """\
trait Work { fn run(&self) -> u64; }
struct Counter<T>(T);
impl Work for Counter<u64> {
    #[inline(never)]
    fn run(&self) -> u64 { (0..self.0).fold(0, |sum, i| std::hint::black_box(sum ^ i)) }
}
fn main() { Counter(std::hint::black_box(200_000_000u64)).run(); }
"""


@pytest.mark.skipif(not shutil.which("rustc"), reason="rustc is not installed")
def test_rust():
    Path("app.rs").write_text(RUST)
    run("rustc", "-O", "-g", "app.rs")
    _, _, rows = record("./app")
    assert total(rows, "app::main") >= total(rows, "<app::Counter<u64> as app::Work>::run") > 20
    assert not [name for name in rows if "$" in name or name.startswith(("_R", "_ZN"))]


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        (
            "_ZN53_$LT$app..Counter$LT$u64$GT$$u20$as$u20$app..Work$GT$3run17h05af221e174051e9E",
            "<app::Counter<u64> as app::Work>::run",
        ),
        ("_RINvNtCs1a2b3c_3app4math3sumyEB4_.llvm.123", "app::math::sum::<u64>"),
        ("_ZN3app4math3sumEm", "app::math::sum(unsigned long)"),
    ],
)
def test_both_manglings_of_rust_are_read_and_that_of_cpp_still_is(symbol, name):
    Path("app.c").write_text(
        f'void spin(void) __asm__("{symbol}");\n'
        "void spin(void) { for (volatile int i = 0; i < 50000000; ++i) {} }\n"
        "int main(void) { spin(); }\n"
    )
    run("cc", "app.c", "-o", "app")
    assert total(record("./app")[2], name) > 0


PYTHON = """\
import time
def hot():
    total = 0
    for number in range(100_000):
        total += number * number % 7
def repeat():
    while time.process_time() < 0.4:
        hot()
repeat()
"""


@pytest.mark.parametrize("variable", ["PYTHON_JIT", "PYTHONPERFSUPPORT"])
def test_python_frames_under_its_jit_and_its_trampolines(python, variable):
    """An interpreter that has no such thing ignores the variable."""
    Path("app.py").write_text(PYTHON)
    _, result, rows = record(python, "app.py", env={variable: 1})
    Path(f"/tmp/perf-{result['by_process'][0]['pid']}.map").unlink(missing_ok=True)
    assert total(rows, "repeat") >= total(rows, "hot") > 0.7 * result["samples"]
    assert total(rows, "[incomplete stack]") < 0.05 * result["samples"]
    assert not [name for name in rows if name.startswith("py::") or name == "[generated code]"]
