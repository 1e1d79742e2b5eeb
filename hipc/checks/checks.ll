; Functions that checks add to a module. The notation is that of hipc/isel/cpu/support.ll.

define internal ptr @extent(ptr %worker, i64 %tag) alwaysinline {
  %extents = getelementptr i8, ptr %worker, i64 $extents
  %extent = getelementptr [$EXTENT_SIZE x i8], ptr %extents, i64 %tag
  ret ptr %extent
}

; Empty the first %count extents, and forget what earlier launches learnt of others.
define internal void @reset_extents(ptr %worker, i64 %count) {
entry:
  %extents = getelementptr i8, ptr %worker, i64 $extents
  %size = mul i64 %count, $EXTENT_SIZE
  call void @llvm.memset(ptr %extents, i8 0, i64 %size, i1 false)
  %known.at = getelementptr i8, ptr %worker, i64 $known_count
  store i64 0, ptr %known.at
  %hints = getelementptr i8, ptr %worker, i64 $hints
  br label %forget
forget:
  %hint = phi i64 [0, %entry], [%next, %forget]
  %hint.at = getelementptr ptr, ptr %hints, i64 %hint
  store ptr %extents, ptr %hint.at
  %next = add i64 %hint, 1
  %more = icmp ult i64 %next, $HINTS
  br i1 %more, label %forget, label %done
done:
  ret void
}

define internal void @describe(ptr %worker, i64 %tag, ptr %base, i64 %readable, i64 %writable, i32 %stride, i16 %object,
    i8 %shareable) {
  %extent = call ptr @extent(ptr %worker, i64 %tag)
  store ptr %base, ptr %extent
  %readable.at = getelementptr i8, ptr %extent, i64 $readable
  store i64 %readable, ptr %readable.at
  %writable.at = getelementptr i8, ptr %extent, i64 $writable
  store i64 %writable, ptr %writable.at
  %stride.at = getelementptr i8, ptr %extent, i64 $stride
  store i32 %stride, ptr %stride.at
  %object.at = getelementptr i8, ptr %extent, i64 $object
  store i16 %object, ptr %object.at
  %shareable.at = getelementptr i8, ptr %extent, i64 $shareable
  store i8 %shareable, ptr %shareable.at
  %strayed.at = getelementptr i8, ptr %extent, i64 $strayed
  store i8 0, ptr %strayed.at
  ret void
}

; Make %count extents from %first on the same as that of %tag.
define internal void @copy_extent(ptr %worker, i64 %tag, i64 %first, i64 %count) {
entry:
  %source = call ptr @extent(ptr %worker, i64 %tag)
  %end = add i64 %first, %count
  br label %copy
copy:
  %each = phi i64 [%first, %entry], [%next, %copy]
  %target = call ptr @extent(ptr %worker, i64 %each)
  call void @llvm.memcpy(ptr %target, ptr %source, i64 $EXTENT_SIZE, i1 false)
  %next = add i64 %each, 1
  %more = icmp ult i64 %next, %end
  br i1 %more, label %copy, label %done
done:
  ret void
}

define internal i64 @base(ptr %extent, i64 %thread) alwaysinline {
  %first = load i64, ptr %extent
  %stride.at = getelementptr i8, ptr %extent, i64 $stride
  %stride = load i32, ptr %stride.at
  %wide = zext i32 %stride to i64
  %skipped = mul i64 %wide, %thread
  %base = add i64 %first, %skipped
  ret i64 %base
}

; Whether an address is close enough to an object to carry its tag.
define internal i1 @is_near(ptr %worker, i64 %tag, i64 %address) alwaysinline {
  %extent = call ptr @extent(ptr %worker, i64 %tag)
  %base = load i64, ptr %extent
  %offset = sub i64 %address, %base
  %distance = call i64 @llvm.abs(i64 %offset, i1 false)
  %near = icmp ult i64 %distance, u0x10000000000
  %live = icmp ne i64 %base, 0
  %result = and i1 %near, %live
  ret i1 %result
}

; The top bit of the address is flipped as well, or a program's own bits above an address would look like a tag.
define internal ptr @tag(ptr %worker, ptr %pointer, i64 %tag) alwaysinline {
  %address = ptrtoint ptr %pointer to i64
  %bits = shl i64 %tag, $TAG_SHIFT
  %marked = or i64 %bits, $TAG_MARK
  %number = xor i64 %address, %marked
  %tagged = inttoptr i64 %number to ptr
  %near = call i1 @is_near(ptr %worker, i64 %tag, i64 %address)
  %result = select i1 %near, ptr %tagged, ptr %pointer
  ret ptr %result
}

; What a tag has added to a pointer that is followed. Any top bits are taken for one: if they are not, the check fails.
define internal i64 @excess(i64 %number) alwaysinline {
  %tag = lshr i64 %number, $TAG_SHIFT
  %bits = shl i64 %tag, $TAG_SHIFT
  %marked = or i64 %bits, $TAG_MARK
  %address = xor i64 %number, %marked
  %excess = sub i64 %number, %address
  %plain = icmp eq i64 %tag, 0
  %result = select i1 %plain, i64 0, i64 %excess
  ret i64 %result
}

; The same for a pointer that is only looked at, in which a program may keep any number.
define internal i64 @true_excess(ptr %worker, i64 %number) alwaysinline {
  %tag = lshr i64 %number, $TAG_SHIFT
  %excess = call i64 @excess(i64 %number)
  %address = sub i64 %number, %excess
  %ours = call i1 @is_near(ptr %worker, i64 %tag, i64 %address)
  %result = select i1 %ours, i64 %excess, i64 0
  ret i64 %result
}

define internal i1 @holds(ptr %extent, i64 %thread, i64 %address) alwaysinline {
  %base = call i64 @base(ptr %extent, i64 %thread)
  %offset = sub i64 %address, %base
  %size.at = getelementptr i8, ptr %extent, i64 $readable
  %size = load i64, ptr %size.at
  %result = icmp ule i64 %offset, %size
  ret i1 %result
}

; A pointer that loses its tag outside its object may still be used to reach that object, as `array - 1` is.
define internal void @note_stray(ptr %worker, i64 %thread, i64 %root, i64 %excess, i64 %address) alwaysinline {
  %tag = lshr i64 %root, $TAG_SHIFT
  %extent = call ptr @extent(ptr %worker, i64 %tag)
  %inside = call i1 @holds(ptr %extent, i64 %thread, i64 %address)
  %plain = icmp eq i64 %excess, 0
  %harmless = or i1 %inside, %plain
  br i1 %harmless, label %done, label %note
note:
  %strayed.at = getelementptr i8, ptr %extent, i64 $strayed
  store i8 1, ptr %strayed.at
  br label %done
done:
  ret void
}

; Whether an access through an untagged pointer is good for this extent. %limit is the offset of the size that counts.
define internal i1 @admits(ptr %extent, i64 %thread, i64 %root, i64 %address, i64 %size, i64 %limit) alwaysinline {
  %from = call i1 @holds(ptr %extent, i64 %thread, i64 %root)
  %strayed.at = getelementptr i8, ptr %extent, i64 $strayed
  %strayed = load i8, ptr %strayed.at
  %has.strayed = trunc i8 %strayed to i1
  %related = or i1 %from, %has.strayed
  %base = call i64 @base(ptr %extent, i64 %thread)
  %offset = sub i64 %address, %base
  %limit.at = getelementptr i8, ptr %extent, i64 %limit
  %length = load i64, ptr %limit.at
  %room = call i64 @llvm.usub.sat(i64 %length, i64 %offset)
  %fits = icmp ule i64 %size, %room
  %result = and i1 %related, %fits
  ret i1 %result
}

; The extent of a pointer whose origin is lost. If there is none, extent 0, which is empty. The extents from %count on
; are those of local variables whose functions have returned. A hint is the extent that an access last reached.
define internal ptr @resolve(ptr %worker, i64 %thread, i64 %root, i64 %address, i64 %size, i64 %limit, i64 %count,
    ptr %hint.at) alwaysinline {
  %tag = lshr i64 %root, $TAG_SHIFT
  %plain = icmp eq i64 %tag, 0
  br i1 %plain, label %untagged, label %tagged
tagged:
  %dead = icmp uge i64 %tag, %count
  %living = select i1 %dead, i64 0, i64 %tag
  %extent = call ptr @extent(ptr %worker, i64 %living)
  ret ptr %extent
untagged:
  %hint = load ptr, ptr %hint.at
  %first.dead = call ptr @extent(ptr %worker, i64 %count)
  %end = call ptr @extent(ptr %worker, i64 $TAGS)
  %before = icmp ult ptr %hint, %first.dead
  %after = icmp uge ptr %hint, %end
  %alive = or i1 %before, %after
  %admits = call i1 @admits(ptr %hint, i64 %thread, i64 %root, i64 %address, i64 %size, i64 %limit)
  %hit = and i1 %alive, %admits
  br i1 %hit, label %hinted, label %missed
hinted:
  ret ptr %hint
missed:
  %found = call ptr @search(ptr %worker, i64 %thread, i64 %root, i64 %address, i64 %size, i64 %limit, i64 %count)
  store ptr %found, ptr %hint.at
  ret ptr %found
}

; Objects may overlap or touch, so any that admits the access will do. Failing that, the result is the one to blame.
define internal ptr @search(ptr %worker, i64 %thread, i64 %root, i64 %address, i64 %size, i64 %limit, i64 %count)
    noinline {
entry:
  %none = call ptr @extent(ptr %worker, i64 0)
  br label %test
test:
  %above = phi i64 [%count, %entry], [%tag, %weigh]
  %blamed = phi ptr [%none, %entry], [%blamed.next, %weigh]
  %tag = sub i64 %above, 1
  %more = icmp uge i64 %tag, $FIRST_TAG
  br i1 %more, label %look, label %others
look:
  %extent = call ptr @extent(ptr %worker, i64 %tag)
  %admits = call i1 @admits(ptr %extent, i64 %thread, i64 %root, i64 %address, i64 %size, i64 %limit)
  br i1 %admits, label %found, label %weigh
found:
  ret ptr %extent
weigh:
  %holds = call i1 @holds(ptr %extent, i64 %thread, i64 %root)
  %related = call i1 @admits(ptr %extent, i64 %thread, i64 %root, i64 %address, i64 0, i64 %limit)
  %is.first = icmp eq ptr %blamed, %none
  %is.only = and i1 %related, %is.first
  %is.better = or i1 %holds, %is.only
  %blamed.next = select i1 %is.better, ptr %extent, ptr %blamed
  br label %test
others:
  %array = call ptr @known_array(ptr %worker, i64 %address)
  %reaches = call i1 @admits(ptr %array, i64 %thread, i64 %root, i64 %address, i64 %size, i64 %limit)
  %source = call ptr @known_array(ptr %worker, i64 %root)
  %is.source = call i1 @holds(ptr %source, i64 %thread, i64 %root)
  %culprit = select i1 %is.source, ptr %source, ptr %blamed
  %choice = select i1 %reaches, ptr %array, ptr %culprit
  %is.held = call i1 @holds(ptr %choice, i64 %thread, i64 %root)
  %is.root = icmp eq i64 %root, %address
  %settled = or i1 %is.held, %is.root
  br i1 %settled, label %chosen, label %adrift
chosen:
  ret ptr %choice
adrift:  ; it may have strayed on the host, on another core or in an earlier launch
  %target = call ptr @search(ptr %worker, i64 %thread, i64 %address, i64 %address, i64 %size, i64 %limit, i64 %count)
  %lands = call i1 @holds(ptr %target, i64 %thread, i64 %address)
  %result = select i1 %lands, ptr %target, ptr %choice
  ret ptr %result
}

; Of the arrays that the kernel may have the address of, the last that starts at or before this one. The host lists
; them when first asked, in order and after an empty one.
define internal ptr @known_array(ptr %worker, i64 %address) {
entry:
  %count.at = getelementptr i8, ptr %worker, i64 $known_count
  %listed = load i64, ptr %count.at
  %is.listed = icmp ne i64 %listed, 0
  br i1 %is.listed, label %start, label %ask
ask:
  call i1 @hipc_ask(ptr %worker, i32 $LIST_ARRAYS)
  %told = load i64, ptr %count.at
  %is.told = icmp ne i64 %told, 0
  br i1 %is.told, label %start, label %stopped
stopped:
  %none = call ptr @extent(ptr %worker, i64 0)
  ret ptr %none
start:
  %count = load i64, ptr %count.at
  %table.at = getelementptr i8, ptr %worker, i64 $known
  %table = load ptr, ptr %table.at
  br label %halve
halve:
  %first = phi ptr [%table, %start], [%first.next, %halve]
  %left = phi i64 [%count, %start], [%left.next, %halve]
  %half = lshr i64 %left, 1
  %middle = getelementptr [$EXTENT_SIZE x i8], ptr %first, i64 %half
  %base = load i64, ptr %middle
  %reached = icmp ule i64 %base, %address
  %first.next = select i1 %reached, ptr %middle, ptr %first
  %left.next = sub i64 %left, %half
  %more = icmp ugt i64 %left.next, 1
  br i1 %more, label %halve, label %done
done:
  ret ptr %first.next
}

; On NVIDIA a warp operation waits for each lane in its mask, until that lane comes to one or exits. Here it goes on
; without them, and notes which are awaited. If one of those then waits at a block barrier, the GPU would have hung.
define internal void @rendezvous(ptr %worker, i64 %thread, i64 %mask, i64 %active, i32 %site) alwaysinline {
  %warp = udiv i64 %thread, $WARP
  %own = getelementptr i64, ptr %worker, i64 %warp
  %awaited.at = getelementptr i8, ptr %own, i64 $awaited
  %waiting.at = getelementptr i8, ptr %own, i64 $waiting
  %awaited = load i64, ptr %awaited.at
  %inactive = xor i64 %active, -1
  %still = and i64 %awaited, %inactive
  store i64 %still, ptr %awaited.at
  %absent = and i64 %mask, %inactive
  %complete = icmp eq i64 %absent, 0
  br i1 %complete, label %done, label %wait
wait:
  %waiting = load i64, ptr %waiting.at
  %waiting.now = or i64 %waiting, %active
  store i64 %waiting.now, ptr %waiting.at
  %elsewhere = xor i64 %waiting, -1
  %missing = and i64 %absent, %elsewhere
  %awaited.now = or i64 %still, %missing
  store i64 %awaited.now, ptr %awaited.at
  %news = icmp ne i64 %awaited.now, %still
  br i1 %news, label %note, label %done
note:
  %site.at = getelementptr i8, ptr %own, i64 $awaited_at
  store i32 %site, ptr %site.at
  %thread.at = getelementptr i32, ptr %site.at, i64 1
  %narrow = trunc i64 %thread to i32
  store i32 %narrow, ptr %thread.at
  br label %done
done:
  ret void
}

; The lanes of a warp that are awaited, and that have come to a barrier instead. %arrived has a flag for each thread.
define internal i64 @stuck_lanes(ptr %worker, ptr %arrived, i64 %warp) alwaysinline {
  %own = getelementptr i64, ptr %worker, i64 %warp
  %awaited.at = getelementptr i8, ptr %own, i64 $awaited
  %awaited = load i64, ptr %awaited.at
  %first = mul i64 %warp, $WARP
  %here = call i64 @lanes(ptr %arrived, i64 %first)
  %stuck = and i64 %awaited, %here
  ret i64 %stuck
}

; The first warp that has such lanes. If none has, the last warp.
define internal i64 @first_stuck_warp(ptr %worker, ptr %arrived, i64 %warps) {
entry:
  br label %look
look:
  %warp = phi i64 [0, %entry], [%next, %look]
  %stuck = call i64 @stuck_lanes(ptr %worker, ptr %arrived, i64 %warp)
  %is.free = icmp eq i64 %stuck, 0
  %next = add i64 %warp, 1
  %has.next = icmp ult i64 %next, %warps
  %more = and i1 %is.free, %has.next
  br i1 %more, label %look, label %done
done:
  ret i64 %warp
}

; The first thread that has exited after working beyond this barrier, or -1.
define internal i64 @first_bypasser(ptr %worker, i64 %barrier) {
entry:
  %states = getelementptr i8, ptr %worker, i64 $state
  %sets = getelementptr i8, ptr %worker, i64 $bypassed
  br label %look
look:
  %thread = phi i64 [0, %entry], [%next, %look]
  %first = phi i64 [-1, %entry], [%first.next, %look]
  %state.at = getelementptr i32, ptr %states, i64 %thread
  %state = load i32, ptr %state.at
  %set.at = getelementptr i64, ptr %sets, i64 %thread
  %set = load i64, ptr %set.at
  %own = and i64 %set, %barrier
  %has.worked = icmp ne i64 %own, 0
  %is.done = icmp eq i32 %state, $DONE
  %has.skipped = and i1 %has.worked, %is.done
  %candidate = select i1 %has.skipped, i64 %thread, i64 -1
  %first.next = call i64 @llvm.umin(i64 %first, i64 %candidate)
  %next = add i64 %thread, 1
  %more = icmp ult i64 %next, $MAX_BLOCK_THREADS
  br i1 %more, label %look, label %done
done:
  ret i64 %first.next
}
