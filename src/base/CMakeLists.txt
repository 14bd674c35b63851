gputopo_library(base USES lib::inih lib::jansson Threads::Threads m)
