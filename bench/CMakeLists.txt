gputopo_library(bench USES gputopo_probe gputopo_health)
gputopo_subfolders()
