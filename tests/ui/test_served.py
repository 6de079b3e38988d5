"""The real server, in a real browser."""

import re
from dataclasses import replace

import psutil
import pytest
from playwright.sync_api import expect

from mfdash import Recommender
from mfdash.data.sample import generate
from mfdash.models.settings import Settings
from mfdash.training.train import train
from mfdash.workspace.store import Workspace
from tests.serving import PATIENCE, go, settle, upload, visit

SMALL = {"users": 150, "items": 120, "ratings": 4000}
TRICKY = [
    "M*A*S*H",
    "$5 or $6",
    "<b>x</b>",
    "![](x.png)",
    "=1+1",
    "www.example.invalid a@example.invalid http://example.invalid",
    ":smile: :red[x] :material/home: a -> b -- c `d` ~~e~~ \\ &amp;",
]
# What would be on the page had any of those been taken for markup. Plotly draws bold as a styled tspan.
RENDERED = """() => {
    const inside = one => one.shadowRoot ? all(one.shadowRoot) : [];
    const all = root => [...root.querySelectorAll('*')].flatMap(one => [one, ...inside(one)]);
    return all(document).filter(one =>
        one.matches('img[src*="x.png"], a[href*=example]')
        || one.matches('b, tspan[style*=bold]') && one.textContent == 'x'
        || one.matches('em') && one.textContent == 'A'
        || one.matches('.katex') && one.textContent.includes('5or')
    ).map(one => one.parentElement.outerHTML.slice(0, 300));
}"""


def write_files(folder, name="ratings", seed=0):
    ratings, items, _ = generate(seed, **SMALL).frames()
    ratings.to_csv(folder / f"{name}.csv", index=False)
    items.to_csv(folder / "items.csv", index=False)
    return folder / f"{name}.csv", folder / "items.csv"


def load(page, *files):
    go(page, "Data")
    expect(page.get_by_test_id("stFileUploaderDropzoneInput")).to_have_count(4)  # they can mount in any order
    upload(page, *files)
    expect(page.get_by_test_id("stMain")).to_contain_text("4,000 ratings")
    settle(page)


def click(page, name):
    page.get_by_test_id("stMain").get_by_role("button", name=re.compile(rf"(^|\s){name}$")).click()


def trained(page):
    expect(page.get_by_role("heading", name="is ready")).to_be_visible(timeout=PATIENCE)


def test_from_upload_to_list(serve, browser, tmp_path):
    server, requests = serve(), []
    page = visit(browser, "about:blank")
    page.on("request", lambda request: requests.append(request.url))
    page.goto(server.url)
    load(page, *write_files(tmp_path))
    go(page, "Train")
    click(page, "Train")
    trained(page)
    page.get_by_role("img", name="Error, by epoch").scroll_into_view_if_needed()
    expect(page.locator(".live-chart .scatterlayer .trace").first).to_be_attached()
    click(page, "See recommendations")
    page.get_by_placeholder("Type an id").fill("17")
    expect(page.get_by_text("The best pick for user 17 ")).to_be_visible()

    workspace = Workspace(server.home / "local")
    best = Recommender(workspace.run(workspace.chosen()[1].id).model).recommend("17", n=10)
    expect(page.locator(".mf-row .mf-title")).to_contain_text(best["title"].tolist())
    assert best["title"].str.contains("[a-z]").all()
    assert all(url.startswith((server.url, "data:", "blob:")) for url in requests)
    assert "Traceback" not in server.log.read_text()


def test_a_first_visit_with_empty_caches_does_not_import_pynndescent(serve, browser, tmp_path):
    server = serve(NUMBA_CACHE_DIR=str(tmp_path / "kernels"), PYTHONPROFILEIMPORTTIME="1")
    expect(visit(browser, server.url).get_by_role("button", name="Train on the sample")).to_be_visible()
    imported = {line.split("|")[-1].strip() for line in server.log.read_text().splitlines()}
    assert "numba" in imported
    assert not imported & {"pynndescent", "faiss"}


def test_one_job_goes_on_through_changes_and_reloads_until_it_is_stopped(serve, browser, tmp_path):
    Workspace(tmp_path / "served" / "local").add_data(generate(**SMALL).data)
    page = visit(browser, f"{serve().url}/train")
    page.get_by_text("Advanced").click()
    page.get_by_role("spinbutton", name="Epochs").fill("100000")
    page.keyboard.press("Enter")
    settle(page)
    click(page, "Train")

    lines, main = page.locator(".live-chart .main-svg").first, page.get_by_test_id("stMain")
    expect(lines).to_be_visible(timeout=PATIENCE)
    first_drawn = lines.element_handle()
    expect(main).to_contain_text("Fitting the model to test")  # 100,000 sweeps: this stage lasts until Stop
    main.get_by_text("svd++", exact=True).click()
    settle(page)
    assert first_drawn.evaluate("chart => chart.isConnected"), "the chart was remounted, which flickers"
    curves = "Object.fromEntries(document.querySelector('.live-chart').data.map(line => [line.name, [line.x, line.y]]))"
    before = page.evaluate(curves)
    go(page, "Home")
    expect(page.get_by_test_id("stSidebar").get_by_role("button", name="Stop")).to_have_count(1)
    go(page, "Train")
    page.reload()
    expect(lines).to_be_visible()
    expect(main).to_contain_text("Fitting the model to test")
    after = page.evaluate(curves)  # the training error has moved on, and the rest is as it was
    assert after.pop("training")[0][-1] > before.pop("training")[0][-1]
    assert after == before and len(before["validation, in tuning"][1]) > 10
    click(page, "Stop")
    trained(page)
    assert [card.is_run for card in Workspace(tmp_path / "served" / "local").cards()] == [True, False]
    go(page, "Recommend")
    expect(page.get_by_text("The best pick for user")).to_be_visible()


def test_visitors_are_private_links_are_read_only_and_work_survives_a_restart(serve, browser, tmp_path):
    server = serve("--host", "127.0.0.1", NUMBA_THREADING_LAYER="workqueue")
    pages = {name: visit(browser, server.url) for name in ("alpha", "omega")}
    for seed, (name, page) in enumerate(pages.items()):
        load(page, write_files(tmp_path, name, seed)[0])
        go(page, "Train")
    for page in pages.values():
        click(page, "Train")
    for page in pages.values():
        trained(page)

    owner = pages["alpha"]
    go(owner, "Workspace")
    owner.get_by_role("tab", name="Share a link").click()
    expect(owner.get_by_text("It reveals no user's id or history.")).to_be_visible()
    click(owner, "Make a link")
    link = owner.get_by_text("?share=").inner_text()
    key = next(cookie for cookie in owner.context.cookies() if cookie["name"] == "mfdash_workspace")
    assert key["httpOnly"]
    assert key["value"] not in link + owner.url + owner.content()

    server.stop()
    server.start()
    for (name, page), other in zip(pages.items(), reversed(pages), strict=True):
        page.goto(f"{server.url}/workspace")
        expect(page.get_by_test_id("stMain")).to_contain_text(re.compile(f"1 data set and 1 model.*{name}"))
        settle(page)
        assert other not in page.inner_text("body")

    guest = visit(browser, link)
    expect(guest.get_by_text("Shared with you")).to_be_visible()
    expect(guest.get_by_test_id("stSidebarNavLink")).to_contain_text(["Home", "Train", "Recommend", "Inspect"])
    expect(guest.get_by_test_id("stSidebarNavLink")).to_have_count(4)
    go(guest, "Train")
    guest.reload()
    trained(guest)
    settle(guest)
    expect(guest.get_by_test_id("stMain").get_by_role("button").filter(has_text="Train")).to_have_count(0)

    owner.get_by_role("tab", name="Share a link").click()
    click(owner, "Revoke the link")
    expect(owner.get_by_role("button", name="Make a link")).to_be_visible()
    guest.get_by_test_id("stSidebarNav").get_by_role("link", name="Inspect").click()
    expect(guest.get_by_text("This link does not work")).to_be_visible()
    expect(guest.get_by_test_id("stApp")).not_to_contain_text("alpha")
    click(guest, "Go to my own workspace")
    expect(guest.get_by_role("button", name="Train on the sample")).to_be_visible()
    assert "Traceback" not in server.log.read_text()


def test_names_are_plain_text_and_can_be_changed_and_deleted(serve, browser, tmp_path):
    workspace = Workspace(tmp_path / "served" / "local")
    run = train(generate(**SMALL).data, Settings(factors=2, epochs=4))
    for name in TRICKY:
        workspace.add_run(run, name)
    page = visit(browser, f"{serve().url}/workspace")
    main = page.get_by_test_id("stMain")
    expect(main).to_contain_text("Open a saved model")
    shown = main.inner_text().replace("\u2060", "")
    assert [name for name in TRICKY if name not in shown] == []
    expect(main.locator("img, b, em, del, .katex, a[href*=example]")).to_have_count(0)

    main.get_by_role("button", name="Rename").nth(1).click()
    page.get_by_role("textbox", name="New name").fill("Keeper")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(main).to_contain_text("Keeper")
    settle(page)
    main.get_by_role("button", name="Delete").nth(2).click()
    page.get_by_role("button", name="Delete for good").click()
    expect(main).to_contain_text(f"{len(TRICKY) - 1} models")
    assert {card.name for card in workspace.cards() if card.is_run} == {"Keeper", *TRICKY[:-2]}


def test_titles_ids_and_tags_are_plain_text_in_every_view(serve, browser, tmp_path):
    def marked(names):
        return " ".join(TRICKY[:-1]) + " " + names

    data = generate(**SMALL).data
    tags = {name: getattr(data, name) for name in ("user_tags", "item_tags")}
    tags = {name: replace(one, names=marked(one.names)) for name, one in tags.items()}
    data = replace(data, name=marked("file"), users=marked(data.users), titles=marked(data.titles), **tags)
    Workspace(tmp_path / "served" / "local").add_run(train(data, Settings(factors=4, epochs=10)), marked("run"))
    server, requests, literal_views = serve(), [], 0
    page = visit(browser, server.url, viewport={"width": 1360, "height": 2400})  # charts are drawn once in view
    page.on("request", lambda request: requests.append(request.url))
    main = page.get_by_test_id("stMain")
    for name in ("Home", "Data", "Train", "Compare", "Recommend", "Inspect", "Search", "Workspace"):
        go(page, name)
        tabs = main.get_by_role("tablist").first.get_by_role("tab").all() if name in ("Recommend", "Inspect") else []
        for tab in tabs or [None]:
            if tab:
                tab.click()
                page.wait_for_timeout(300)
                settle(page)
            assert not page.evaluate(RENDERED), (name, tab and tab.inner_text())
            expect(page.get_by_test_id("stAlertContentError")).to_have_count(0)
            literal_views += "<b>x</b> ![](x.png)" in main.inner_text()
    assert literal_views >= 6
    assert not [url for url in requests if "x.png" in url or "example" in url]


@pytest.mark.parametrize("hosted", [False, True])
def test_a_local_server_answers_its_own_machine_only_and_no_server_answers_other_sites(serve, hosted):
    server = serve(*["--host", "127.0.0.1"] * hosted)
    sockets = psutil.Process(server.process.pid).net_connections()
    assert {one.laddr.ip for one in sockets if one.status == "LISTEN"} == {"127.0.0.1"}
    assert server.get("/", Host=f"localhost:{server.port}").status == 200
    assert server.get("/", Host="mfdash.example.invalid").status == (200 if hosted else 403)
    stream = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
    stream["Sec-WebSocket-Key"] = "A" * 22 + "=="
    assert server.get("/_stcore/stream", Host="mfdash.example.invalid", **stream).status == (101 if hosted else 403)
    assert server.get("/_stcore/stream", Origin="http://localhost:1", **stream).status == 403
    assert ("mfdash_workspace" in server.get("/", Accept="text/html").getheader("Set-Cookie", "")) == hosted
    assert server.get("/_stcore/health", Origin=server.url).status == 200
    assert server.get("/_stcore/health", Origin="http://localhost:1").status == 403


def test_a_proxy_may_drop_the_port_an_allowed_origin_may_end_in_a_slash_and_refusals_are_logged(serve):
    server = serve("--host", "127.0.0.1", STREAMLIT_SERVER_CORS_ALLOWED_ORIGINS="https://shop.example.invalid/")
    stream = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
    stream["Sec-WebSocket-Key"] = "A" * 22 + "=="

    def status(host, origin):
        return server.get("/_stcore/stream", Host=host, Origin=origin, **stream).status

    assert status("dash.example.invalid", "https://dash.example.invalid:8443") == 101
    assert status(f"127.0.0.1:{server.port}", "https://shop.example.invalid") == 101
    assert status("dash.example.invalid:8501", "https://dash.example.invalid:8443") == 403
    assert status("dash.example.invalid", "https://other.example.invalid:8443") == 403
    assert re.search("Refused.*other.example.invalid.*CORS_ALLOWED_ORIGINS", server.log.read_text())
