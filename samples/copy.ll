; Each thread copies one 32-byte struct: `dst[i] = src[i]`, as clang leaves it.
; Stock LLVM splits the memcpy into four 8-byte pairs, and asks for every sector four times.
; Press v to compare. Then change both `align 32` to `align 4`, and save.
; ptxwatch: --block 256 --grid 4
target triple = "nvptx64-nvidia-cuda"

%Body = type { [4 x float], [4 x float] }

define ptx_kernel void @copy(ptr %dst, ptr %src) {
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %size = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = mul i32 %block, %size
  %i = add i32 %first, %thread
  %to = getelementptr inbounds %Body, ptr %dst, i32 %i
  %from = getelementptr inbounds %Body, ptr %src, i32 %i
  call void @llvm.memcpy.p0.p0.i64(ptr align 32 %to, ptr align 32 %from, i64 32, i1 false)
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
