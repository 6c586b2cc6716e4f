"""The pages of --report in headless Chromium."""

import random
import shutil
import string
from pathlib import Path
from xml.etree import ElementTree

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

from command import EXAMPLES, run, write

pytestmark = pytest.mark.slow

# Texts of a drawing that leave it or cover each other.
MISPLACED = """
const faults = [];
for (const svg of document.querySelectorAll('svg')) {
  const edge = svg.getBoundingClientRect();
  const texts = [...svg.querySelectorAll('text')]
    .map(text => [text.textContent, text.getBoundingClientRect()]).filter(([, box]) => box.width);
  texts.forEach(([name, a], i) => {
    if (a.left < edge.left || a.right > edge.right || a.top < edge.top || a.bottom > edge.bottom)
      faults.push(name);
    for (const [other, b] of texts.slice(0, i))
      if (Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
          Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1)
        faults.push(name + ' / ' + other);
  });
}
if (document.documentElement.scrollWidth > innerWidth) faults.push('the page scrolls sideways');
return faults;
"""


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    # Chromium's own sandbox cannot start as root, which is how containers run tests.
    for argument in ("--headless", "--no-sandbox", "--window-size=1200,900"):
        options.add_argument(argument)
    driver = shutil.which("chromedriver")
    assert driver, "these tests need Chromium and its chromedriver"
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chromium:
        yield chromium


def show(browser, *arguments):
    run(*arguments, "--report", "page.html")
    browser.get(Path("page.html").resolve().as_uri())


def visible_moments(browser):
    texts = browser.find_elements(By.CLASS_NAME, "moment")
    return [text.text for text in texts if text.is_displayed()]


def test_slider_moves_through_the_epochs_and_the_button_saves_one(browser):
    show(browser, "train", EXAMPLES / "and.csv", "--rule", "classic", "--rate", 1, "--init", "zero")
    assert visible_moments(browser) == ["after epoch 6: 0 rows wrong"]
    slider = browser.find_element(By.CSS_SELECTOR, "#boundary input")
    slider.send_keys(Keys.HOME)
    assert visible_moments(browser) == ["after epoch 1: 3 rows wrong"]
    slider.send_keys(Keys.RIGHT, Keys.RIGHT)
    assert visible_moments(browser) == ["after epoch 3: 1 row wrong"]

    browser.execute_cdp_cmd(
        "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(Path.cwd())}
    )
    browser.find_element(By.CSS_SELECTOR, "#boundary button").click()
    saved = Path("boundary.svg")
    WebDriverWait(browser, 60).until(lambda _: saved.exists() and saved.stat().st_size)
    drawing = ElementTree.parse(saved).getroot()
    assert drawing.tag == "{http://www.w3.org/2000/svg}svg"
    moments = [text.text for text in drawing.findall(".//*[@class='moment']")]
    assert moments == ["after epoch 3: 1 row wrong"]


@pytest.mark.parametrize("command", ["train", "cv", "compare"])
@pytest.mark.parametrize("classes", [2, 5, 26])
def test_long_names_fit_and_markup_stays_text(browser, command, classes):
    generator = random.Random(0)
    script = "<script>document.title='ran'</script>"
    names = [f"{script} Malignant NEOPLASM of the lung {c}" for c in string.ascii_uppercase]
    lines = [
        f"{generator.gauss(17e8 + 900 * (k % 6), 300)},{generator.gauss(k // 6, 0.3)},{names[k]}\n"
        for k in list(range(classes)) * 20
    ]
    header = f"{'serum concentration ' * 8}(ng/ml),{'腫瘍の大きさ' * 9},label\n"
    show(browser, command, write("t.csv", header + "".join(lines)))
    assert browser.title.endswith("t.csv")
    assert len(browser.find_elements(By.TAG_NAME, "script")) == 1
    assert names[0] in browser.find_element(By.TAG_NAME, "body").text
    assert browser.execute_script(MISPLACED) == []
