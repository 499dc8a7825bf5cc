import pytest
from playwright.sync_api import expect

from tests.support.browser import DESKTOP, PHONE, chromium, watched_page

HYPOTHESIS = "cisplatin may increase the metabolism of dexamethasone"
EVIDENCE = "cisplatin decreases the serum concentration of phenytoin"
MIDDLE_OF_LINE = """line => {
    line.scrollIntoView({block: "center"});
    const {x, y} = line.getPointAtLength(line.getTotalLength() / 2).matrixTransform(line.getScreenCTM());
    return [x, y];
}"""
# The real server answers. The page hears of it on release, and has drawn it by the next task.
HOLD_THE_NEXT_ANSWER = """() => {
    const {json} = Response.prototype;
    const [held, released] = [Promise.withResolvers(), Promise.withResolvers()];
    Response.prototype.json = async function () {
        Response.prototype.json = json;
        held.resolve(await this.json());
        return released.promise;
    };
    window.releaseTheAnswer = async () => {
        released.resolve(await held.promise);
        await new Promise(setTimeout);
    };
}"""

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, service, request):
    with watched_page(browser, getattr(request, "param", DESKTOP)) as (page, requests, errors):
        page.goto(service.link)
        expect(page.get_by_role("combobox")).to_be_focused()
        yield page
        assert all(url.startswith(service.url) and "?" not in url for url in requests)
        assert [error for error in errors if "status of 422" not in error] == []


def enter(page, text):
    page.get_by_role("combobox").fill(text)
    page.keyboard.press("Enter")


@pytest.mark.parametrize("page", [DESKTOP, PHONE], indirect=True, ids=["desktop", "phone"])
def test_from_an_empty_page_to_a_proof(page):
    assert "token" not in page.url
    expect(page.get_by_text("Synthetic data.")).to_be_visible()
    for typed, name in {"cddp": "cisplatin", "pheny": "phenytoin", "dexa": "dexamethasone"}.items():
        page.keyboard.type(typed)
        page.get_by_role("option", name=name).click()
    line = page.locator(".edge.deduced", has_text=HYPOTHESIS).locator(".line")
    expect(line).to_have_css("stroke-dasharray", "6px, 4px")
    expect(page.locator(".edge.documented .line").first).to_have_css("stroke-dasharray", "none")
    page.mouse.click(*line.evaluate(MIDDLE_OF_LINE))
    expect(page.locator("details[open] .proof")).to_contain_text(EVIDENCE)
    expect(page.locator("details[open] .proof")).to_be_in_viewport()
    expect(page.locator(".edge.lit")).to_have_count(3)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_keyboard_alone_reaches_a_proof(page):
    for name in ("cisplatin", "phenytoin", "dexamethasone"):
        page.keyboard.type(name[:5])
        expect(page.get_by_role("option")).to_have_text([name])
        page.keyboard.press("ArrowDown")
        page.keyboard.press("Enter")
    expect(page.get_by_role("status").filter(has_text="among these 3 drugs")).to_be_visible()
    for _ in range(20):
        page.keyboard.press("Tab")
        if HYPOTHESIS in page.evaluate("document.activeElement.textContent"):
            break
    page.keyboard.press("Enter")
    expect(page.locator("details[open] .proof")).to_contain_text(EVIDENCE)


def type_ahead_of_the_list(page, listed, ahead):
    """Leave the matches of `listed` on show after `ahead` is typed. Return a function that lets the new ones arrive."""
    page.get_by_role("combobox").fill(listed)
    expect(page.get_by_role("option").first).to_be_visible()
    page.evaluate(HOLD_THE_NEXT_ANSWER)
    page.keyboard.insert_text(ahead)
    return lambda: page.evaluate("releaseTheAnswer()")


@pytest.mark.parametrize(("ahead", "chosen"), [("exa", "dexamethasone"), ("igox", "digox not recognised")])
def test_late_matches_neither_drop_the_highlight_nor_move_it_to_another_name(page, ahead, chosen):
    arrive = type_ahead_of_the_list(page, "d", ahead)
    names = [text.split()[0] for text in page.get_by_role("option").all_inner_texts()]
    for _ in range(names.index("dexamethasone") + 1):
        page.keyboard.press("ArrowDown")
    arrive()
    expect(page.get_by_role("option")).to_have_count(1)
    page.keyboard.press("Enter")
    expect(page.locator("#chips span")).to_have_text([chosen])


def test_late_matches_do_not_take_a_name_from_under_the_pointer(page):
    arrive = type_ahead_of_the_list(page, "d", "igox")
    page.get_by_role("option", name="dexamethasone").hover()
    page.mouse.down()
    arrive()
    page.mouse.up()
    expect(page.locator("#chips span")).to_have_text(["dexamethasone"])


def test_an_unknown_name_withholds_the_answer_until_it_is_settled(page):
    enter(page, "fluconazole, cisplatin")
    expect(page.locator("#answer svg")).to_be_visible()
    enter(page, "warfrin")
    expect(page.get_by_text("“warfrin” is not recognised")).to_be_visible()
    expect(page.locator("#answer")).to_be_empty()
    page.get_by_role("button", name="warfarin", exact=True).click()
    expect(page.get_by_role("region", name="Documented interactions")).to_contain_text("warfarin")


def test_a_proof_that_the_answer_left_out_is_fetched_on_click(page):
    def ask_for_no_proofs(route):
        route.continue_(post_data=route.request.post_data_json | {"first_proof": 100})

    page.route("**/api/check", ask_for_no_proofs, times=1)
    enter(page, "cisplatin, phenytoin, dexamethasone")
    with page.expect_request(lambda request: request.post_data and '"first_proof":0' in request.post_data):
        page.locator("summary", has_text=HYPOTHESIS).click()
    expect(page.locator("details[open] .proof")).to_contain_text(EVIDENCE)


def test_markup_in_a_name_stays_text(page):
    enter(page, "db001; unusedamab; warfarin")
    expect(page.locator("#chips")).to_contain_text("<img src=x onerror=document.title=1>(*")
    page.get_by_text("contradicts").click()
    expect(page.locator("details[open] .proof")).to_contain_text("<img src=x")
    expect(page.locator("main img")).to_have_count(0)


def test_a_treatment_of_the_cohort_opens_as_a_check_and_the_report_shows(page):
    page.get_by_role("button", name="Cohort").click()
    page.get_by_role("searchbox").fill("dated cddp")
    expect(page.locator("#total")).to_have_text("1 treatment")
    page.get_by_role("button", name="dated").click()
    expect(page.locator("#verdict")).to_contain_text("0 deduced hypotheses among these 3 drugs")
    page.get_by_role("button", name="Report").click()
    expect(page.frame_locator("iframe").get_by_role("heading", level=1)).to_have_css("margin-top", "0px")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert download.value.path().read_text().startswith("<!doctype html>")


def test_without_the_link_the_page_asks_for_the_token(browser, service):
    with watched_page(browser) as (page, _, _):
        page.goto(service.url)
        page.get_by_label("Access token").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("not this server's")
        page.get_by_label("Access token").fill(service.token)
        page.keyboard.press("Enter")
        expect(page.get_by_role("combobox")).to_be_visible()
