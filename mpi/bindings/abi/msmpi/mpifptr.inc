! Build tools look for this file. mpif.h has all the constants.
