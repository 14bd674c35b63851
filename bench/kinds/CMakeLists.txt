gputopo_sources(bench)
