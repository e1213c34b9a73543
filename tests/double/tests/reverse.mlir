// The kernel `reverse` of kernels.c, but for the square root, which shows that this one ran.
!tile = memref<64xi64, #gpu.address_space<workgroup>>
module attributes {gpu.container_module} {
  gpu.module @kernels {
    func.func private @root(%n: i64) -> i64 {
      %real = arith.sitofp %n : i64 to f64
      %size = math.absf %real : f64
      %root = llvm.intr.sqrt(%size) : (f64) -> f64
      %whole = arith.fptosi %root : f64 to i64
      return %whole : i64
    }
    gpu.func @reverse(%data: memref<?xi64, strided<[?], offset: ?>>) workgroup(%tile: !tile) kernel {
      %thread = gpu.thread_id x
      %block = gpu.block_id x
      %old = affine.load %data[symbol(%block) * 64 + symbol(%thread)] : memref<?xi64, strided<[?], offset: ?>>
      memref.store %old, %tile[%thread] : !tile
      gpu.barrier
      %other = affine.load %tile[63 - symbol(%thread)] : !tile
      %new = func.call @root(%other) : (i64) -> i64
      affine.store %new, %data[symbol(%block) * 64 + symbol(%thread)] : memref<?xi64, strided<[?], offset: ?>>
      gpu.return
    }
  }
}
