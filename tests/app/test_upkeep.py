from fsgui.engine.upkeep import Upkeep


def test_only_the_fit_of_a_newly_chosen_method_runs_beside_a_job(job):
    with job.start() as session:
        begun = []

        def titles_begun(working):
            begun.clear()
            upkeep = Upkeep(session, announce=begun.append, begin=lambda call: None, cancel=lambda id: None)
            upkeep.tend(session.snapshot(), reading=False, working=working)
            return [event.title for event in begun]

        assert titles_begun(working=True) == []
        assert titles_begun(working=False) == ["Learning"]
        session.settings.use_method("prototype")
        assert titles_begun(working=True) == ["Learning"]
