gputopo_library(base USES lib::inih lib::jansson lib::zlib Threads::Threads m)
