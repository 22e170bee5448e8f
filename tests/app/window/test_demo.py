def test_the_start_page_opens_the_camera_trap_demo(newcomer):
    user = newcomer.launch()
    user.push("Camera-trap demo")
    user.until(lambda: user.state and user.state.is_open and user.classes == ["empty", "ladybird", "snail"])
    user.until(lambda: any(folder.scanned for folder in user.state.snapshot.folders))
    user.until(user.space.review.field_bar.stack.isVisible)
    assert "synthetic" in user.space.status.note.text()
