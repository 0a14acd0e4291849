// The hivm dialect. Ops that are read but seldom compiled are in RareOps.h.
#pragma once

#include "compiler/Dialect/HIVM/Dialect.h"

#define GET_OP_CLASSES
#include "compiler/Dialect/HIVM/CoreOps.h.inc"
#define GET_OP_CLASSES
#include "compiler/Dialect/HIVM/SyncOps.h.inc"
#define GET_OP_CLASSES
#include "compiler/Dialect/HIVM/TransferOps.h.inc"
#define GET_OP_CLASSES
#include "compiler/Dialect/HIVM/ElementwiseOps.h.inc"
#define GET_OP_CLASSES
#include "compiler/Dialect/HIVM/VectorOps.h.inc"
#define GET_OP_CLASSES
#include "compiler/Dialect/HIVM/CubeOps.h.inc"
