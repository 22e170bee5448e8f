from fsgui.engine.scheduler import Scheduler


def test_only_the_fit_of_a_newly_chosen_method_runs_beside_a_job(session):
    def titles_begun(working):
        begun = []
        scheduler = Scheduler(announce=begun.append, begin=lambda request: None, cancel=lambda id: None)
        scheduler.tend(session.snapshot(), reading=False, working=working)
        return [event.title for event in begun]

    assert titles_begun(working=True) == []
    assert titles_begun(working=False) == ["Learning"]
    session.settings.use_method("prototype")
    assert titles_begun(working=True) == ["Learning"]
