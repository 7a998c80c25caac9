# The README's recording. `scripts/record` plays it.
Output edit.gif
Set FontFamily "JetBrains Mono"
Set FontSize 14
Set Width 1240
Set Height 720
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
Escape
Sleep 500ms
Type "e"
Sleep 1s
Type "/tile"
Enter
Sleep 500ms
Type "$h"
Sleep 500ms
Type@200ms "i + 1"
Escape
Sleep 1s
Type ":x"
Enter
Wait+Screen /no warning/
Sleep 5s
