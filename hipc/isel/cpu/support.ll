; Functions that the CPU target adds to every module. A name after a dollar sign is a constant of hipc.abi.cpu, the
; offset of a field there, or WARP for the warp size.

define internal void @fault(ptr %worker, i32 %site, i64 %thread, i64 %first, i64 %second, i64 %third, i64 %fourth)
    cold noinline {
  %halted = getelementptr i8, ptr %worker, i64 $halted
  store i32 1, ptr %halted
  %site.at = getelementptr i8, ptr %worker, i64 $site
  store i32 %site, ptr %site.at
  %thread.at = getelementptr i8, ptr %worker, i64 $thread
  %narrow = trunc i64 %thread to i32
  store i32 %narrow, ptr %thread.at
  %first.at = getelementptr i8, ptr %worker, i64 $values
  store i64 %first, ptr %first.at
  %second.at = getelementptr i64, ptr %first.at, i64 1
  store i64 %second, ptr %second.at
  %third.at = getelementptr i64, ptr %first.at, i64 2
  store i64 %third, ptr %third.at
  %fourth.at = getelementptr i64, ptr %first.at, i64 3
  store i64 %fourth, ptr %fourth.at
  ret void
}

; Add a site to some `Calls`, unless they are full. Recursion from one place is noted once.
define internal void @note_call(ptr %calls, i32 %site) cold noinline {
  %count = load i32, ptr %calls
  %last.at = getelementptr i32, ptr %calls, i32 %count
  %last = load i32, ptr %last.at
  %is.first = icmp eq i32 %count, 0
  %differs = icmp ne i32 %last, %site
  %is.new = or i1 %is.first, %differs
  %fits = icmp ult i32 %count, $MAX_CALLS
  %adds = and i1 %is.new, %fits
  br i1 %adds, label %add, label %done
add:
  %site.at = getelementptr i32, ptr %last.at, i32 1
  store i32 %site, ptr %site.at
  %count.next = add i32 %count, 1
  store i32 %count.next, ptr %calls
  br label %done
done:
  ret void
}

; Call a function on the other of the two stacks. An allocation as large as the distance to it moves the stack pointer
; there on any processor, and touches no memory.
define internal void @cross(ptr %worker, ptr %function, ptr %first, ptr %second) noinline {
  %other.at = getelementptr i8, ptr %worker, i64 $other_stack
  %other = load i64, ptr %other.at
  %top = call ptr @llvm.stacksave()
  %own = ptrtoint ptr %top to i64
  store i64 %own, ptr %other.at
  %distance = sub i64 %own, %other
  %there = alloca i8, i64 %distance, align 16
  notail call void %function(ptr %first, ptr %second)
  store volatile ptr %there, ptr %other.at
  ret void
}

define void @hipc_enter(ptr %worker, ptr %launch, ptr %kernel) {
  call void @cross(ptr %worker, ptr %kernel, ptr %worker, ptr %launch)
  ret void
}

; Whether the kernel may go on. `convergent` stops LLVM from copying a loop that calls this for each branch in it.
define i1 @hipc_ask(ptr %worker, i32 %request) convergent cold noinline {
  %halted.at = getelementptr i8, ptr %worker, i64 $halted
  store i32 1, ptr %halted.at
  %host = load ptr, ptr %worker
  %word = inttoptr i32 %request to ptr
  call void @cross(ptr %worker, ptr %host, ptr %word, ptr null) convergent
  %halted = load i32, ptr %halted.at
  %proceed = icmp eq i32 %halted, 0
  ret i1 %proceed
}

define internal i1 @use_fuel(ptr %worker, i64 %amount) alwaysinline {
  %fuel.at = getelementptr i8, ptr %worker, i64 $fuel
  %fuel = load i64, ptr %fuel.at
  %left = sub i64 %fuel, %amount
  store i64 %left, ptr %fuel.at
  %empty = icmp slt i64 %left, 0
  br i1 %empty, label %tick, label %done
tick:
  %proceed = call i1 @hipc_ask(ptr %worker, i32 $TICK)
  ret i1 %proceed
done:
  ret i1 true
}

; The mask of a thread's warp, from an array with a flag for each thread.
define internal i64 @lanes(ptr %flags, i64 %thread) alwaysinline {
  %first = and i64 %thread, -$WARP
  %at = getelementptr i8, ptr %flags, i64 %first
  %bytes = load <$WARP x i8>, ptr %at, align 1
  %set = icmp ne <$WARP x i8> %bytes, zeroinitializer
  %bits = bitcast <$WARP x i1> %set to i$WARP
  %wide = zext i$WARP %bits to i128
  %mask = trunc i128 %wide to i64
  ret i64 %mask
}

; A warp operation goes on without the named lanes that are elsewhere, which is right if they exit or rejoin. The
; result has the lanes that went on without this one, if it now names them and they are not all back.
define internal i64 @missed_partners(ptr %worker, i64 %thread, i64 %named, i64 %active, i64 %site) alwaysinline {
  %warp = udiv i64 %thread, $WARP
  %own = getelementptr i64, ptr %worker, i64 %warp
  %missed.at = getelementptr i8, ptr %own, i64 $missed
  %ahead.at = getelementptr i8, ptr %own, i64 $ahead
  %missed = load i64, ptr %missed.at
  %inactive = xor i64 %active, -1
  %absent = and i64 %named, %inactive
  %unsettled = or i64 %absent, %missed
  %settled = icmp eq i64 %unsettled, 0
  br i1 %settled, label %done, label %look
look:
  %ahead = load i64, ptr %ahead.at
  %complete = icmp eq i64 %absent, 0
  br i1 %complete, label %whole, label %partial
whole:
  %unnamed = xor i64 %named, -1
  %left = and i64 %ahead, %unnamed
  %rejoined = icmp eq i64 %left, 0
  %others = and i64 %missed, %named
  %has.others = icmp ne i64 %others, 0
  %over = and i1 %rejoined, %has.others
  br i1 %over, label %forget, label %done
forget:
  store i64 0, ptr %missed.at
  store i64 0, ptr %ahead.at
  br label %done
partial:
  %lane = urem i64 %thread, $WARP
  %bit = shl i64 1, %lane
  %own.missed = and i64 %missed, %bit
  %was.missed = icmp ne i64 %own.missed, 0
  %never.missed = xor i64 %missed, -1
  %leaders = and i64 %ahead, %never.missed
  %partners = and i64 %leaders, %named
  %has.partners = icmp ne i64 %partners, 0
  %unmet = and i1 %was.missed, %has.partners
  br i1 %unmet, label %fault, label %note
fault:
  ret i64 %partners
note:
  %missed.now = or i64 %missed, %absent
  store i64 %missed.now, ptr %missed.at
  %ahead.now = or i64 %ahead, %bit
  store i64 %ahead.now, ptr %ahead.at
  %site.at = getelementptr i8, ptr %own, i64 $missed_at
  store i64 %site, ptr %site.at
  br label %done
done:
  ret i64 0
}

; Those of some lanes that wait at a `__syncwarp`, and that no other has paired up with yet.
define internal i64 @syncing_lanes(ptr %worker, i64 %thread, i64 %lanes) {
  %warp = udiv i64 %thread, $WARP
  %states = getelementptr i8, ptr %worker, i64 $state
  %own.at = getelementptr [$WARP x i32], ptr %states, i64 %warp
  %own = load <$WARP x i32>, ptr %own.at, align 4
  %kinds = urem <$WARP x i32> %own, splat (i32 $KINDS)
  %flags = icmp eq <$WARP x i32> %kinds, splat (i32 $SYNCING)
  %bits = bitcast <$WARP x i1> %flags to i$WARP
  %wide = zext i$WARP %bits to i128
  %syncing = trunc i128 %wide to i64
  %all.met = getelementptr i8, ptr %worker, i64 $met
  %met.at = getelementptr i64, ptr %all.met, i64 %warp
  %met = load i64, ptr %met.at
  %unmet = xor i64 %met, -1
  %free = and i64 %syncing, %unmet
  %result = and i64 %free, %lanes
  ret i64 %result
}

; The lanes of a `__syncwarp`'s mask that `missed_partners` must account for. It pairs up with the lanes at any other,
; and the last of its own lanes to pass notes that. Lanes that went ahead and are here again need no accounting either.
define internal i64 @pair_up(ptr %worker, i64 %thread, i64 %named, i64 %active) alwaysinline {
  %warp = udiv i64 %thread, $WARP
  %all.met = getelementptr i8, ptr %worker, i64 $met
  %met.at = getelementptr i64, ptr %all.met, i64 %warp
  %met = load i64, ptr %met.at
  %inactive = xor i64 %active, -1
  %absent = and i64 %named, %inactive
  %unsettled = or i64 %absent, %met
  %settled = icmp eq i64 %unsettled, 0
  br i1 %settled, label %together, label %look
together:
  ret i64 %named
look:
  %lane = urem i64 %thread, $WARP
  %bit = shl i64 1, %lane
  %own.met = and i64 %met, %bit
  %was.met = icmp ne i64 %own.met, 0
  br i1 %was.met, label %second, label %first
second:
  %met.left = xor i64 %met, %bit
  store i64 %met.left, ptr %met.at
  ret i64 0
first:
  %partners = call i64 @syncing_lanes(ptr %worker, i64 %thread, i64 %absent)
  %members = and i64 %named, %active
  %from.own = lshr i64 %members, %lane
  %is.last = icmp eq i64 %from.own, 1
  %noted = select i1 %is.last, i64 %partners, i64 0
  %met.now = or i64 %met, %noted
  store i64 %met.now, ptr %met.at
  %all.ahead = getelementptr i8, ptr %worker, i64 $ahead
  %ahead.at = getelementptr i64, ptr %all.ahead, i64 %warp
  %ahead = load i64, ptr %ahead.at
  %here.again = and i64 %ahead, %members
  %excused = or i64 %partners, %here.again
  %rest = xor i64 %named, %excused
  %is.whole = icmp eq i64 %absent, 0
  %result = select i1 %is.whole, i64 %named, i64 %rest
  ret i64 %result
}

; Choose the state to run next, and flag the threads that run it.
;
; Warps take turns to choose their lowest state, and any other warp whose lowest it is comes along. When a warp's lowest
; lanes spin, they may be waiting for its other lanes, so it goes round all the states that need not keep their order.
define internal i32 @schedule(ptr %worker, i64 %warps) {
entry:
  %states = getelementptr i8, ptr %worker, i64 $state
  %turn.at = getelementptr i8, ptr %worker, i64 $turn
  %turn = load i64, ptr %turn.at
  br label %search
search:
  %previous = phi i64 [%turn, %entry], [%warp, %blocked]
  %left = phi i64 [%warps, %entry], [%left.next, %blocked]
  %gate = phi i32 [$DONE, %entry], [%gate.next, %blocked]
  %following = add i64 %previous, 1
  %wraps = icmp uge i64 %following, %warps
  %warp = select i1 %wraps, i64 0, i64 %following
  %own.at = getelementptr [$WARP x i32], ptr %states, i64 %warp
  %own = load <$WARP x i32>, ptr %own.at, align 4
  %lowest = call i32 @llvm.vector.reduce.umin(<$WARP x i32> %own)
  %free = icmp ult i32 %lowest, $GATE
  br i1 %free, label %found, label %blocked
blocked:
  %gate.next = call i32 @llvm.umin(i32 %gate, i32 %lowest)
  %left.next = sub i64 %left, 1
  %exhausted = icmp eq i64 %left.next, 0
  br i1 %exhausted, label %chosen, label %search
found:
  store i64 %warp, ptr %turn.at
  %kind = urem i32 %lowest, $KINDS
  %spins = icmp eq i32 %kind, $SPINNING
  br i1 %spins, label %relieve, label %chosen
relieve:
  %relieved = getelementptr i8, ptr %worker, i64 $relieved
  %last.at = getelementptr i32, ptr %relieved, i64 %warp
  %last = load i32, ptr %last.at
  %last.all = call <$WARP x i32> @splat(i32 %last)
  %later = icmp ugt <$WARP x i32> %own, %last.all
  %kinds = urem <$WARP x i32> %own, splat (i32 $KINDS)
  %unordered = icmp uge <$WARP x i32> %kinds, splat (i32 $PLAIN)
  %eligible = and <$WARP x i1> %later, %unordered
  %candidates = select <$WARP x i1> %eligible, <$WARP x i32> %own, <$WARP x i32> splat (i32 $DONE)
  %candidate = call i32 @llvm.vector.reduce.umin(<$WARP x i32> %candidates)
  %exists = icmp ult i32 %candidate, $GATE
  %relief = select i1 %exists, i32 %candidate, i32 %lowest
  store i32 %relief, ptr %last.at
  br label %chosen
chosen:
  %state = phi i32 [%gate.next, %blocked], [%lowest, %found], [%relief, %relieve]
  %alone = phi i1 [false, %blocked], [false, %found], [true, %relieve]
  %state.all = call <$WARP x i32> @splat(i32 %state)
  %flags = getelementptr i8, ptr %worker, i64 $running
  br label %flag
flag:
  %other = phi i64 [0, %chosen], [%other.next, %flag]
  %from = phi i64 [%warps, %chosen], [%from.next, %flag]
  %to = phi i64 [0, %chosen], [%to.next, %flag]
  %stray = phi i1 [false, %chosen], [%stray.next, %flag]
  %other.next = add i64 %other, 1
  %theirs.at = getelementptr [$WARP x i32], ptr %states, i64 %other
  %theirs = load <$WARP x i32>, ptr %theirs.at, align 4
  %matching = icmp eq <$WARP x i32> %theirs, %state.all
  %earlier = icmp ult <$WARP x i32> %theirs, %state.all
  %any.matching = call i1 @llvm.vector.reduce.or(<$WARP x i1> %matching)
  %any.earlier = call i1 @llvm.vector.reduce.or(<$WARP x i1> %earlier)
  %is.chooser = icmp eq i64 %other, %warp
  %is.lowest = select i1 %any.earlier, i1 false, i1 %any.matching
  %runs = select i1 %alone, i1 %is.chooser, i1 %is.lowest
  %running = select i1 %runs, <$WARP x i1> %matching, <$WARP x i1> zeroinitializer
  %bytes = zext <$WARP x i1> %running to <$WARP x i8>
  %bytes.at = getelementptr [$WARP x i8], ptr %flags, i64 %other
  store <$WARP x i8> %bytes, ptr %bytes.at, align 1
  %from.lower = call i64 @llvm.umin(i64 %from, i64 %other)
  %from.next = select i1 %runs, i64 %from.lower, i64 %from
  %to.next = select i1 %runs, i64 %other.next, i64 %to
  %live = icmp ne <$WARP x i32> %theirs, splat (i32 $DONE)
  %elsewhere = xor <$WARP x i1> %live, %matching
  %any.elsewhere = call i1 @llvm.vector.reduce.or(<$WARP x i1> %elsewhere)
  %stray.next = or i1 %stray, %any.elsewhere
  %more = icmp ult i64 %other.next, %warps
  br i1 %more, label %flag, label %done
done:
  %from.at = getelementptr i8, ptr %worker, i64 $running_from
  %from.thread = mul i64 %from.next, $WARP
  store i64 %from.thread, ptr %from.at
  %to.at = getelementptr i8, ptr %worker, i64 $running_to
  %to.thread = mul i64 %to.next, $WARP
  store i64 %to.thread, ptr %to.at
  %past.gate = sub i32 %state, $GATE
  %at.gate = icmp ult i32 %past.gate, $GATE
  %deadlock = and i1 %at.gate, %stray.next
  %result = select i1 %deadlock, i32 $DEADLOCK, i32 %state
  ret i32 %result
}

; If every thread that has not exited waits at some unaligned barrier, let them all go on. Returns whether it has.
define internal i1 @open_unaligned(ptr %worker) cold {
entry:
  %states.at = getelementptr i8, ptr %worker, i64 $state
  br label %look
look:
  %thread = phi i64 [0, %entry], [%next, %look]
  %all = phi i1 [true, %entry], [%all.next, %look]
  %state.at = getelementptr i32, ptr %states.at, i64 %thread
  %state = load i32, ptr %state.at
  %kind = urem i32 %state, $KINDS
  %is.unaligned = icmp eq i32 %kind, $UNALIGNED
  %is.done = icmp eq i32 %state, $DONE
  %agrees = or i1 %is.unaligned, %is.done
  %all.next = and i1 %all, %agrees
  %next = add i64 %thread, 1
  %more = icmp ult i64 %next, $MAX_BLOCK_THREADS
  br i1 %more, label %look, label %judge
judge:
  br i1 %all.next, label %open, label %done
open:
  %other = phi i64 [0, %judge], [%other.next, %open]
  %theirs.at = getelementptr i32, ptr %states.at, i64 %other
  %theirs = load i32, ptr %theirs.at
  %has.exited = icmp eq i32 %theirs, $DONE
  %passed = sub i32 %theirs, $GATE
  %theirs.next = select i1 %has.exited, i32 %theirs, i32 %passed
  store i32 %theirs.next, ptr %theirs.at
  %other.next = add i64 %other, 1
  %remain = icmp ult i64 %other.next, $MAX_BLOCK_THREADS
  br i1 %remain, label %open, label %done
done:
  ret i1 %all.next
}

define internal <$WARP x i32> @splat(i32 %value) alwaysinline {
  %one = insertelement <$WARP x i32> poison, i32 %value, i64 0
  %all = shufflevector <$WARP x i32> %one, <$WARP x i32> poison, <$WARP x i32> zeroinitializer
  ret <$WARP x i32> %all
}

; Rounding a double to half precision, which older C runtimes lack. Rounding to odd on the way avoids rounding twice.
define internal half @double_to_half(double %value) alwaysinline {
  %single = fptrunc double %value to float
  %back = fpext float %single to double
  %size = call double @llvm.fabs(double %value)
  %size.back = call double @llvm.fabs(double %back)
  %grew = fcmp ogt double %size.back, %size
  %inexact = fcmp one double %back, %value
  %bits = bitcast float %single to i32
  %excess = zext i1 %grew to i32
  %truncated = sub i32 %bits, %excess
  %sticky = zext i1 %inexact to i32
  %odd.bits = or i32 %truncated, %sticky
  %odd = bitcast i32 %odd.bits to float
  %result = fptrunc float %odd to half
  ret half %result
}
