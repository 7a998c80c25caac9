# The README's recording. `scripts/record` plays it.
Output edit.gif
Set FontFamily "JetBrains Mono"
Set FontSize 14
Set Width 1240
Set Height 760
Set Padding 8
Set Framerate 10
Set WaitTimeout 60s

Hide
Type "EDITOR='vim -u DEFAULTS' ptxwatch transpose.cu --theme dark"
Enter
Wait+Screen /enter patch/
Wait+Screen /· SASS/
Sleep 3s
Show

Sleep 1s
Screenshot screen.png
Sleep 3s
Enter
Sleep 4s
Type "e"
Sleep 1s
Type@300ms "$hh"
Sleep 500ms
Type@300ms "r3"
Sleep 1s
Type ":x"
Enter
Wait+Screen /no warning/
Sleep 5s
