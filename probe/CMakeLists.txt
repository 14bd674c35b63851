gputopo_library(probe USES gputopo_model lib::hwloc lib::zlib ${CMAKE_DL_LIBS})
gputopo_subfolders()
