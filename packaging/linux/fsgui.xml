<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-fsgui-session">
    <comment>fsgui session</comment>
    <sub-class-of type="application/vnd.sqlite3"/>
    <icon name="fsgui"/>
    <glob pattern="*.fsgui"/>
  </mime-type>
</mime-info>
