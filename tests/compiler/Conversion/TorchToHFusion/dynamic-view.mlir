// Which dynamic extent of a view is which cannot be told from the types.
// RUN: foothill run %s --arg 0=random:2x3x5x7 --verify

func.func @regroup(%x: !torch.vtensor<[?,?,?,?],f32>) -> !torch.vtensor<[?,?,?],f32> {
  %first = torch.constant.int 0
  %none = torch.constant.none
  %last = torch.constant.int -1
  %a = torch.aten.size.int %x, %first : !torch.vtensor<[?,?,?,?],f32>, !torch.int -> !torch.int
  %d = torch.aten.size.int %x, %last : !torch.vtensor<[?,?,?,?],f32>, !torch.int -> !torch.int
  %shape = torch.prim.ListConstruct %d, %last, %a : (!torch.int, !torch.int, !torch.int) -> !torch.list<int>
  %0 = torch.aten.view %x, %shape : !torch.vtensor<[?,?,?,?],f32>, !torch.list<int> -> !torch.vtensor<[?,?,?],f32>
  %1 = torch.aten.softmax.int %0, %last, %none : !torch.vtensor<[?,?,?],f32>, !torch.int, !torch.none -> !torch.vtensor<[?,?,?],f32>
  return %1 : !torch.vtensor<[?,?,?],f32>
}
