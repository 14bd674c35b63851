if(HAVE_HSA)
    gputopo_sources(probe USES hsa::headers)
    list(JOIN AMD_ARCHITECTURES ", " built)
    list(JOIN AMD_ARCHITECTURES_MISSING ", " missing)
    set_source_files_properties(hsa.c TARGET_DIRECTORY gputopo_probe PROPERTIES COMPILE_DEFINITIONS
        "AMD_ARCHITECTURES_BUILT=\"${built}\";AMD_ARCHITECTURES_MISSING=\"${missing}\"")
else()
    gputopo_sources(probe EXCEPT hsa_api.c hsa_source.c)
endif()
