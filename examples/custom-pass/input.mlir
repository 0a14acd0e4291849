func.func @vector_add(%x: memref<1024xf16>, %y: memref<1024xf16>, %sum: memref<1024xf16>) {
  %0 = hfusion.load %x : memref<1024xf16>
  %1 = hfusion.load %y : memref<1024xf16>
  %2 = hfusion.add %0, %1 : tensor<1024xf16>
  hfusion.store %2, %sum : memref<1024xf16>
  return
}
