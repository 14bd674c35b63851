gputopo_library(probe USES gputopo_model lib::hwloc ${CMAKE_DL_LIBS})
gputopo_subfolders()
