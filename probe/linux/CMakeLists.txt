gputopo_sources(probe)
