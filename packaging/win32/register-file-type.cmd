@echo off
rem Makes this folder's fsgui open your .fsgui files. Run it again if you move the folder.
set "classes=HKCU\Software\Classes"
set "program=%~dp0fsgui-window.exe"
reg add "%classes%\.fsgui" /f /ve /d fsgui.session
reg add "%classes%\fsgui.session" /f /ve /d "fsgui session"
reg add "%classes%\fsgui.session\DefaultIcon" /f /ve /d "%program%"
reg add "%classes%\fsgui.session\shell\open\command" /f /ve /d "\"%program%\" \"%%1\""
