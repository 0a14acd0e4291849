// The hivm ops that few passes need to name. They are apart so that those passes build faster.
#pragma once

#include "compiler/Dialect/HIVM/Dialect.h"

#define GET_OP_CLASSES
#include "compiler/Dialect/HIVM/IrregularOps.h.inc"
#define GET_OP_CLASSES
#include "compiler/Dialect/HIVM/LibraryOps.h.inc"
