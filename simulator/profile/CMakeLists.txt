foothill_library(FoothillProfile FOLDERS . LINK FoothillReport ZLIB::ZLIB)

# The page is built in, as one string. Its scripts share a scope, and main.js starts the others.
file(GLOB scripts CONFIGURE_DEPENDS page/*.js)
list(FILTER scripts EXCLUDE REGEX "/main\\.js$")
list(APPEND scripts page/main.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/page.html page/page.css ${scripts})
set(SCRIPT "")
foreach(script ${scripts})
  file(READ ${script} text)
  string(APPEND SCRIPT "${text}\n")
endforeach()
file(READ page/page.css STYLE)
file(READ page/page.html page)
string(CONFIGURE "${page}" page @ONLY)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/simulator/profile/Page.inc
     CONTENT "R\"page(@page@)page\"" @ONLY)
