foothill_library(FoothillProgram FOLDERS program LINK FoothillModels)
foothill_library(FoothillReport FOLDERS report LINK FoothillProgram nlohmann_json::nlohmann_json)

foothill_library(FoothillFunctional FOLDERS functional LINK FoothillProgram hwy::hwy Eigen3::Eigen)

foothill_library(FoothillChecker FOLDERS checker LINK FoothillReport)

foothill_library(FoothillTiming FOLDERS timing LINK FoothillReport SystemC)

foothill_library(FoothillSimulator FOLDERS execute
                 LINK FoothillFunctional FoothillChecker FoothillTiming Threads::Threads)
