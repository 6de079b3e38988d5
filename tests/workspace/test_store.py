import gc
import os
import weakref
from dataclasses import replace

import numpy as np
import pytest

from mfdash import InputError
from mfdash.data.sample import generate
from mfdash.workspace.cards import Choice
from mfdash.workspace.store import LinkedRun, Workspace


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "work")


def names(workspace):
    return sorted(card.name for card in workspace.cards())


def changed(data, row=0):
    value = data.value.copy()
    value[row] += 0.5
    return data.with_log(value=value)


def test_work_and_the_choice_of_it_survive_a_restart(workspace, small_run):
    first = workspace.add_run(small_run)
    workspace.add_run(small_run)
    workspace.choose(first.id)
    workspace.rename(first.data_id, "  Films ")
    later = Workspace(workspace.folder)
    assert names(later) == ["Films", "blend (factors 3, epochs 6)", "blend (factors 3, epochs 6) (2)"]
    assert later.chosen()[1].id == first.id
    run = later.run(first.id)
    assert (run.model.data.name, run.log, run.scores.figures) == ("Films", small_run.log, small_run.scores.figures)
    np.testing.assert_array_equal(run.model.rating.items.factors, small_run.model.rating.items.factors)
    assert later.outline(first.id).model.rating is None


def test_runs_share_one_copy_of_their_data_unless_it_was_edited(workspace, small, small_run):
    plain = workspace.add_run(small_run)
    edited = replace(small_run, model=replace(small_run.model, data=changed(small)))
    other = workspace.add_run(edited, under=small)
    assert other.data_id == plain.data_id
    assert other.size > plain.size + 12 * len(small)
    later = Workspace(workspace.folder)
    assert later.run(plain.id).model.data is later.data(plain.data_id)
    assert later.run(other.id).model.data.value[0] == small.value[0] + 0.5


def test_one_changed_cell_makes_a_new_data_set_with_no_results(workspace, small_run):
    data = generate(users=4000, ratings=200_000).data
    old = workspace.add_data(data)
    workspace.add_run(small_run, under=data)
    new = workspace.add_data(changed(data, row=123_457))
    assert new.id != old.id
    assert new.name == f"{old.name} (2)"
    assert workspace.chosen() == (new, None)
    assert workspace.add_data(replace(data)) == old
    assert workspace.chosen()[1] is not None


def test_a_run_that_ends_late_does_not_take_over_another_data_set(workspace, small, small_run):
    workspace.add_data(small)
    other = workspace.add_data(changed(small))
    workspace.add_run(small_run)
    assert workspace.chosen() == (other, None)


def test_five_data_sets_in_a_row_do_not_pile_up_in_memory(workspace, small, small_run):
    alive = []
    for row in range(5):
        data = changed(small, row)
        card = workspace.add_data(data)
        workspace.derived(card.id, "view", lambda data=data: data)
        run = workspace.add_run(replace(small_run, model=replace(small_run.model, data=data)))
        workspace.derived(run.id, "view", lambda data=data: data)
        alive.append(weakref.ref(data))
    del data
    gc.collect()
    assert [one() is not None for one in alive] == [False] * 4 + [True]


def test_deleting_a_data_set_takes_its_runs_and_nothing_else(workspace, small, small_run):
    kept, doomed = workspace.add_run(small_run), workspace.add_run(small_run)
    other = workspace.add_data(replace(changed(small), name="other"))
    workspace.attach(doomed.id, "notes", Choice("x"))
    workspace.delete(doomed.id)
    assert {card.id for card in workspace.cards()} == {kept.id, kept.data_id, other.id}
    assert workspace.attached(doomed.id, "notes", Choice) is None
    workspace.delete(kept.data_id)
    assert names(workspace) == ["other"]
    assert not list(workspace.folder.glob(f"{kept.data_id}*"))


def test_one_damaged_file_does_not_stop_the_rest(workspace, small_run):
    broken, nameless, whole = (workspace.add_run(small_run, name) for name in ("broken", "nameless", "whole"))
    for name in (broken.id, f"{nameless.id}.card", "chosen"):
        (workspace.folder / f"{name}.mfdash").write_bytes(b"PK nonsense")
    later = Workspace(workspace.folder)
    assert later.chosen()[1].id == whole.id
    assert later.run(whole.id).scores.figures == later.run(nameless.id).scores.figures
    with pytest.raises(InputError, match="“broken” is damaged"):
        later.run(broken.id)


def test_loading_the_same_data_again_mends_its_damaged_copy(workspace, small, small_run):
    run = workspace.add_run(small_run)
    (workspace.folder / f"{run.data_id}.mfdash").write_bytes(b"")
    Workspace(workspace.folder).add_data(small)
    assert Workspace(workspace.folder).run(run.id).scores.figures == small_run.scores.figures


def test_old_drafts_are_swept_away(workspace, small):
    workspace.add_data(small)
    old, fresh = workspace.folder / ".old.part", workspace.folder / ".fresh.part"
    old.touch(), fresh.touch()
    os.utime(old, (0, 0))
    Workspace(workspace.folder)
    assert (old.exists(), fresh.exists()) == (False, True)


def test_the_quota_refuses_more_and_keeps_what_was_there(workspace, small, small_run):
    before = workspace.add_data(small)
    workspace.quota = workspace.used() + 2000
    with pytest.raises(InputError, match="limit of"):
        workspace.add_run(small_run)
    assert workspace.cards() == [before]
    assert not list(workspace.folder.glob(".*"))


def test_a_link_shows_one_run_and_can_change_nothing(workspace, small, small_run):
    lent, private = workspace.add_run(small_run, "lent"), workspace.add_run(small_run, "private")
    view = Workspace(None, linked=LinkedRun(workspace, lent.id, shows_users=False))
    assert {card.id for card in view.cards()} == {lent.id, lent.data_id}
    assert view.run(lent.id).log == small_run.log
    for forbidden in (
        lambda: view.run(private.id),
        lambda: view.add_data(changed(small)),
        lambda: view.attach(lent.id, "notes", Choice()),
    ):
        with pytest.raises(InputError, match="read-only"):
            forbidden()
    before = workspace.cards()
    view.rename(lent.id, "mine")
    view.delete(lent.data_id)
    assert workspace.cards() == before


def test_a_link_sees_the_new_name_of_its_data_set(workspace, small_run):
    card = workspace.add_run(small_run)
    view = Workspace(None, linked=LinkedRun(Workspace(workspace.folder), card.id, shows_users=False))
    assert view.run(card.id).model.data.name == small_run.model.data.name
    workspace.rename(card.data_id, "Spring")
    assert view.run(card.id).model.data.name == workspace.run(card.id).model.data.name == "Spring"


def test_data_does_not_stay_when_its_model_is_refused(tmp_path, small_run):
    room = Workspace(tmp_path / "probe").add_data(small_run.model.data).size + 2000
    workspace = Workspace(tmp_path / "tight", quota=room)
    with pytest.raises(InputError, match="limit"):
        workspace.add_model(small_run.model, "too large")
    assert (workspace.cards(), workspace.used()) == ([], 0)
    card = workspace.add_data(small_run.model.data)
    with pytest.raises(InputError, match="limit"):
        workspace.add_model(small_run.model, "too large")
    assert workspace.cards() == [card]
