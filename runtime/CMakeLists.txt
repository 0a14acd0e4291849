foothill_library(FoothillRuntime FOLDERS . LINK FoothillSimulator)
