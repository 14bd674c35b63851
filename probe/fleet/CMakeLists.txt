gputopo_library(fleet USES gputopo_health lib::zlib)
