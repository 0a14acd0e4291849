#pragma once

#include "compiler/Dialect/HIVM/Dialect.h"

#include "compiler/Dialect/AVE/Dialect.h.inc"
#include "compiler/Dialect/AVE/Enums.h.inc"
#define GET_ATTRDEF_CLASSES
#include "compiler/Dialect/AVE/Attrs.h.inc"
#define GET_OP_CLASSES
#include "compiler/Dialect/AVE/AVE.h.inc"
