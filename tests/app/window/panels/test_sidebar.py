def test_thirty_classes_show_at_once_on_a_small_screen(newcomer, job):
    with job.start() as session:
        for number in range(27):
            session.classes.add(f"class {number}")
    user = newcomer.launch(job.file)
    # What a title bar and a task bar leave of 768 lines.
    user.window.resize(1366, 690)
    classes = user.space.sidebar.classes
    user.until(lambda: user.window.height() == 690)
    places = [classes.visualItemRect(classes.item(line)) for line in range(30)]
    assert all(classes.viewport().rect().contains(place) for place in places)
    assert min(place.height() for place in places) >= classes.fontMetrics().height()
    user.click_item(classes, classes.item(29))
    assert user.space.review.filters.title.text() == "class 26"
