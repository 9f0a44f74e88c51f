; Functions that make llc emit many kinds of arithmetic.
@table = addrspace(3) global [64 x i32] undef

define i64 @integers(i64 %a, i64 %b, i32 %c, i128 %w) {
  %q = sdiv i64 %a, %b
  %n = call i64 @llvm.ctlz.i64(i64 %q, i1 false)
  %r = call i32 @llvm.fshl.i32(i32 %c, i32 %c, i32 7)
  %s = call i32 @llvm.bswap.i32(i32 %r)
  %x = sext i32 %s to i64
  %ww = mul i128 %w, %w
  %sum = add i128 %ww, %w
  %top = lshr i128 %sum, 64
  %t = trunc i128 %top to i64
  %less = icmp ult i64 %n, %x
  %pick = select i1 %less, i64 %t, i64 %q
  ret i64 %pick
}

define <2 x half> @floats(<2 x half> %h, float %f, double %d, bfloat %b) {
  %wide = fpext bfloat %b to float
  %m = call float @llvm.fma.f32(float %f, float %wide, float 1.5)
  %narrow = fptrunc double %d to float
  %q = fdiv float %m, %narrow
  %floor = call float @llvm.floor.f32(float %q)
  %half = fptrunc float %floor to half
  %v = insertelement <2 x half> %h, half %half, i32 1
  %sum = fadd <2 x half> %v, %h
  %less = fcmp ult <2 x half> %sum, %h
  %pick = select <2 x i1> %less, <2 x half> %sum, <2 x half> %v
  ret <2 x half> %pick
}

define ptx_kernel void @kernel(ptr %out, i64 %a) {
entry:
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = icmp eq i32 %tid, 0
  br i1 %first, label %work, label %done
work:
  %place = getelementptr i32, ptr addrspace(3) @table, i32 %tid
  %value = load i32, ptr addrspace(3) %place
  %result = call i64 @integers(i64 %a, i64 3, i32 %value, i128 5)
  store i64 %result, ptr %out
  br label %done
done:
  ret void
}
