/* No linker would take the first of these from an archive, since nothing refers to it. */
INPUT(msmpi_variables.o libmsmpi_modules.a msmpifec.lib libmsmpi.dll.a)
