"""The page of --html, in headless Chromium."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from profile_kernels import (
    LOAD_LINE,
    MULTIPLY_LINE,
    MULTIPLY_WAIT_LINE,
    STORE_LINE,
    TILE_BYTES,
    TWO_KERNELS,
    serial_square,
)

expect.set_options(timeout=60_000)

GUTTER = 124
ROW = {"S": 12, "MTE2": 32, "V": 52, "MTE3": 72}
COUNT_BOXES = """
const fillRect = CanvasRenderingContext2D.prototype.fillRect;
window.boxes = 0;
CanvasRenderingContext2D.prototype.fillRect = function (...box) {
  ++window.boxes;
  fillRect.apply(this, box);
};
"""


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if not chromium:
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--host-resolver-rules=MAP * ~NOTFOUND"]
        )


@pytest.fixture
def show(browser, foothill):
    """Runs a kernel and opens its page, which must raise no error and ask for no other file."""
    context = browser.new_context(offline=True, viewport={"width": 1400, "height": 1000})
    context.add_init_script(COUNT_BOXES)
    faults = []

    def show(command, source, *flags, **options):
        path = foothill.folder / "profile.html"
        outcome = foothill.launch(command, source, "--html", path, *flags, outputs=False, **options)
        assert outcome.status in (0, 1), outcome.stderr
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", faults.append)
        page.on("request", lambda asked: asked.url == path.as_uri() or faults.append(asked))
        page.goto(path.as_uri())
        expect(page.locator("#notice:visible", has_text="Loading")).to_have_count(0)
        assert page.locator("#notice").is_hidden(), page.inner_text("#notice")
        settle(page)
        return page, outcome.report

    yield show
    context.close()
    assert faults == []


def settle(page):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


def number(text):
    return float(re.search(r"[\d,.]+", text)[0].replace(",", ""))


def window_of(page):
    settle(page)
    first, last = re.match(r"cycles (\S+) to (\S+)", page.inner_text("#range")).groups()
    return number(first), number(last)


def tooltips_along(page, canvas, y):
    """What the tooltip says at each pixel of a row, without repeats: (x, text)."""
    return page.locator(canvas).evaluate(
        """(canvas, [first, y]) => {
          const box = canvas.getBoundingClientRect(), tooltip = document.getElementById("tooltip");
          const seen = [];
          for (let x = first; x < box.width; x += 2) {
            const at = {clientX: box.left + x, clientY: box.top + y};
            canvas.dispatchEvent(new PointerEvent("pointermove", at));
            const parts = tooltip.hidden ? [] : [...tooltip.children];
            const text = parts.map((part) => part.textContent).join("|");
            if (text !== seen.at(-1)?.[1]) seen.push([x, text]);
          }
          return seen.filter(([, text]) => text);
        }""",
        [GUTTER, y],
    )


def source_row(page, line):
    return page.locator("#source tr", has=page.locator(f"td.line:text-is('{line}')"))


def test_the_timeline_shows_each_instruction_and_what_it_waited_for(show):
    page, report = show("check", serial_square(), args=[None, None, 3])
    assert window_of(page) == (0, report["cycles"])
    loads = [text for _, text in tooltips_along(page, "#tracks", ROW["MTE2"]) if "KiB" in text]
    assert len(loads) == 3
    assert all(f"{TILE_BYTES // 1024} KiB at" in text and f":{LOAD_LINE}" in text for text in loads)
    busy = sum(number(re.search(r"\S+ cycles from", text)[0]) for text in loads)
    assert busy == pytest.approx(report["pipes"]["MTE2"]["busy_cycles"], abs=3)
    waits = [text for _, text in tooltips_along(page, "#tracks", ROW["V"]) if ": flag" in text]
    assert len(waits) == 3
    assert all("Until hivm.hir.set_flag on MTE2" in text for text in waits)

    x = next(x for x, text in tooltips_along(page, "#tracks", ROW["MTE3"]) if "KiB" in text)
    page.click("#tracks", position={"x": x + 6, "y": ROW["MTE3"]})
    assert page.inner_text("tr.selected td.line") == str(STORE_LINE)
    page.keyboard.press("Escape")
    assert page.locator("tr.selected").count() == 0


def test_the_timeline_zooms_and_pans(show):
    page, report = show("check", serial_square(), args=[None, None, 20])
    total = report["cycles"]
    picture = page.locator("#tracks").screenshot()
    page.click("#zoom-in")
    assert window_of(page) == pytest.approx((total / 4, 3 * total / 4), abs=1)
    assert page.locator("#tracks").screenshot() != picture

    def drag(canvas, start, end):
        box = page.locator(canvas).bounding_box()
        left, width = box["x"] + GUTTER, box["width"] - GUTTER
        page.mouse.move(left + start * width, box["y"] + 12)
        page.mouse.down()
        page.mouse.move(left + end * width, box["y"] + 12, steps=3)
        page.mouse.up()

    drag("#tracks", 0.25, 0.5)
    assert window_of(page) == pytest.approx((total / 8, 5 * total / 8), rel=0.01)
    page.keyboard.press("f")
    drag("#ruler", 0.5, 0.75)
    assert window_of(page) == pytest.approx((total / 2, 3 * total / 4), rel=0.01)
    before = page.inner_text("#range")
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    expect(page.locator("#range")).not_to_have_text(before)
    first, last = window_of(page)
    assert last - first < total / 5


def test_lines_stalls_and_the_critical_path_agree_with_the_report(show):
    page, report = show("check", serial_square(), args=[None, None, 40])
    pipes, total = report["pipes"], report["cycles"]
    # Nothing overlaps, so all work is critical.
    for line, pipe in ((LOAD_LINE, "MTE2"), (MULTIPLY_LINE, "V"), (STORE_LINE, "MTE3")):
        critical, _, busy, _, runs, *_ = source_row(page, line).locator("td").all_inner_texts()
        share = 100 * pipes[pipe]["busy_cycles"] / total
        assert number(critical) == pytest.approx(share, abs=1.5)
        assert 0 <= number(busy) - pipes[pipe]["busy_cycles"] < 0.1 * number(busy)
        assert runs == "40"
        listed = re.search(rf"{pipe} (\S+)%", page.inner_text("#path .legend"))[1]
        assert float(listed) == pytest.approx(share, abs=0.6)
    stalled = source_row(page, MULTIPLY_WAIT_LINE).locator("td").all_inner_texts()[3]
    assert number(stalled) == pytest.approx(pipes["MTE2"]["busy_cycles"], rel=0.1)
    stalls = page.inner_text("#stalls")
    assert re.search(r"MTE3\s+\S+%\s+\S+% flag from V", stalls)
    # The next load is not issued until the barrier ends.
    starved = 100 * (pipes["V"]["busy_cycles"] + pipes["MTE3"]["busy_cycles"]) / total
    listed = re.search(r"MTE2\s+\S+%\s+(\S+)% barrier", stalls)[1]
    assert float(listed) == pytest.approx(starved, abs=4)

    page.hover("#roofline circle")
    rate = 40 * 4096 / report["time_us"] / 1000
    assert number(page.inner_text("#tooltip div >> nth=0")) == pytest.approx(rate, rel=0.01)
    assert "0.125 operations per byte" in page.inner_text("#tooltip")


def test_the_memory_map_follows_each_value(show):
    page, _ = show("check", serial_square(), args=[None, None, 3])
    # UB is drawn from y = 112 up to y = 8, for 192 KiB.
    for name, address in (("%input", 0), ("%output", 65536)):
        y = 112 - 104 * (address + TILE_BYTES / 2) / (192 * 1024)
        seen = [text for _, text in tooltips_along(page, "#memory", y)]
        states = [text.split("|")[0] for text in seen]
        assert states[:2] == [f"{name} is being written", f"{name} holds a value"]
        assert states.count(f"{name} holds a value") == 3
        assert all(f"16 KiB at UB address {address:,}|3 values" in text for text in seen)


def test_findings_stand_on_their_lines(show, examples):
    page, report = show("check", examples / "race.mlir")
    [finding] = report["findings"]
    assert "1 error" in page.inner_text("#summary")
    for place in finding["locations"]:
        below = source_row(page, place["line"]).locator("+ tr.note")
        assert place["message"] in below.inner_text()
    assert finding["fix"].replace("`", "") in page.inner_text("#source")
    page.click("#findings a >> nth=0")
    assert page.inner_text("tr.selected td.line") == str(finding["locations"][0]["line"])


def test_the_decisions_are_those_of_explain(show, foothill):
    page, report = show("run", TWO_KERNELS, "--timing-only")
    account = foothill.call("run", foothill.file(TWO_KERNELS), "--timing-only", "--explain").stdout
    chosen = re.findall(r"^  \* (.*): \d+", account, re.MULTILINE)
    assert len(chosen) == len(report["launches"]) == 2
    assert page.locator("#decisions div.chosen:not(.number)").all_inner_texts() == [
        f"✓ {name}" for name in chosen
    ]
    kernels = [text.split("|")[0] for _, text in tooltips_along(page, "#ruler", 35)]
    assert kernels == [launch["kernel"] for launch in report["launches"]]
    assert page.locator("#roofline circle").count() == 2


@pytest.mark.parametrize("target", ["Ascend910B1", "Ascend950PR_9589"])
def test_a_mixed_kernel_has_both_kinds_of_core(show, examples, target):
    flags = ["--grid", "2,1,1", "--arg", "4=0", "--timing-only", "--target", target]
    page, _ = show("run", examples / "flash_attention.mlir", *flags)
    assert re.search("Cube cores.*other core.*", page.inner_text("#stalls"), re.DOTALL)
    assert {"UB", "L1", "L0C"} <= set(page.locator("#decisions td").all_text_contents())
    shares = re.findall(r"([\d.]+)%", page.inner_text("#path .legend"))
    assert sum(map(float, shares)) == pytest.approx(100, abs=2.5)


def test_names_from_the_ir_stay_text(show, foothill):
    name = "</script><!--<script><img src=x onerror=console.log(1)>{{profile}}&amp;"
    location = f'loc("{name}"("{name}":1:1))'
    source = foothill.folder / "<b>'\"内核.mlir"
    text = serial_square(f'"{name}"', location).replace("hivm.hir.pipe_barrier", "//")
    source.write_bytes(text.encode() + b"// <i>\xff\xfe</i>\n")
    page, report = show("check", source, args=[None, None, 2])
    assert report["findings"]
    assert page.inner_text("#program") == name
    assert name in page.title()
    assert f"%{name}" in page.inner_text("#decisions")
    assert source.name in page.inner_text("#source")
    assert "// <i>\ufffd\ufffd</i>" in page.inner_text("#source")
    assert name in tooltips_along(page, "#ruler", 35)[0][1]
    assert page.locator("img, i").count() == 0
    assert page.locator("script").count() == 2


def test_only_lines_near_the_kernel_are_taken_from_another_file(show, foothill):
    other = foothill.folder / "kernel.py"
    other.write_text("".join(f"line_{index}\n" for index in range(1, 100)))
    page, _ = show("check", serial_square(location=f'loc("{other}":50:1)'), args=[None, None, 1])
    assert re.findall(r"line_(\d+)", page.content()) == [str(n) for n in range(47, 54)] * 2


@pytest.mark.parametrize(
    "source",
    [
        "func.func @same(%x: tensor<4xf32>) -> tensor<4xf32> { return %x : tensor<4xf32> }",
        "func.func @nothing() attributes {hacc.entry} { return }",
        serial_square().replace("hivm.hir.set_flag[<PIPE_V>", "//"),
    ],
    ids=["no work", "empty kernel", "deadlock"],
)
def test_runs_with_little_to_show(show, source):
    page, report = show("check" if "hacc" in source else "run", source)
    assert f"{report['cycles']:,} cycle" in page.inner_text("#summary")
    assert not re.search("NaN|undefined|Infinity", page.inner_text("main"))


def test_a_million_instructions_cost_no_more_to_draw_than_the_pixels(show, foothill):
    trips = 125_000
    page, report = show("check", serial_square(), "--timing-only", args=[None, None, trips])
    assert number(page.inner_text("#machine").split("·")[-1]) > 1_000_000
    assert (foothill.folder / "profile.html").stat().st_size < 5_000_000
    assert page.locator("*").count() < 2000

    page.click("#source tr.ran >> nth=0")
    for _ in range(14):
        page.evaluate("boxes = 0")
        page.keyboard.press("w")
        page.keyboard.press("w")
        settle(page)
        assert 0 < page.evaluate("boxes") < 60_000
    first, last = window_of(page)
    assert last - first < 3 * report["cycles"] / trips
    page.locator("#tracks").scroll_into_view_if_needed()
    assert any("hivm.hir.vmul|" in text for _, text in tooltips_along(page, "#tracks", ROW["V"]))
