gputopo_library(draw USES gputopo_health gputopo_themes)
