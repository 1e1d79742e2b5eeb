; Functions that checks add to a module. The notation is that of cpu_support.ll.

define internal ptr @extent(ptr %worker, i64 %tag) alwaysinline {
  %extents = getelementptr i8, ptr %worker, i64 $extents
  %extent = getelementptr [$EXTENT_SIZE x i8], ptr %extents, i64 %tag
  ret ptr %extent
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

define internal ptr @tag(ptr %pointer, i64 %tag) alwaysinline {
  %bits = shl i64 %tag, $TAG_SHIFT
  %tagged = getelementptr i8, ptr %pointer, i64 %bits
  %null = icmp eq ptr %pointer, null
  %result = select i1 %null, ptr null, ptr %tagged
  ret ptr %result
}

; A program may keep any number in a pointer. So top bits are taken for a tag only if the rest is near that object.
define internal ptr @untag(ptr %worker, ptr %pointer) alwaysinline {
  %number = ptrtoint ptr %pointer to i64
  %tag = lshr i64 %number, $TAG_SHIFT
  %extent = call ptr @extent(ptr %worker, i64 %tag)
  %base = load i64, ptr %extent
  %bits = shl i64 %tag, $TAG_SHIFT
  %address = sub i64 %number, %bits
  %offset = sub i64 %address, %base
  %distance = call i64 @llvm.abs(i64 %offset, i1 false)
  %near = icmp ult i64 %distance, u0x10000000000
  %live = icmp ne i64 %base, 0
  %ours = and i1 %near, %live
  %plain = inttoptr i64 %address to ptr
  %result = select i1 %ours, ptr %plain, ptr %pointer
  ret ptr %result
}

; For memory that outlives the launch. A pointer that has left its object keeps its tag, or it could reach any other.
define internal ptr @untag_inside(ptr %worker, i64 %thread, ptr %pointer) alwaysinline {
  %number = ptrtoint ptr %pointer to i64
  %tag = lshr i64 %number, $TAG_SHIFT
  %extent = call ptr @extent(ptr %worker, i64 %tag)
  %plain = call ptr @untag(ptr %worker, ptr %pointer)
  %address = ptrtoint ptr %plain to i64
  %base = call i64 @base(ptr %extent, i64 %thread)
  %offset = sub i64 %address, %base
  %size.at = getelementptr i8, ptr %extent, i64 $readable
  %size = load i64, ptr %size.at
  %inside = icmp ule i64 %offset, %size
  %result = select i1 %inside, ptr %plain, ptr %pointer
  ret ptr %result
}

; The extent of a pointer whose origin is lost. If there is none, extent 0, which is empty. A tag from %count on is that
; of a local variable whose function has returned.
define internal ptr @resolve(ptr %worker, i64 %thread, i64 %pointer, i64 %count) alwaysinline {
  %tag = lshr i64 %pointer, $TAG_SHIFT
  %dead = icmp uge i64 %tag, %count
  %living = select i1 %dead, i64 0, i64 %tag
  %extent = call ptr @extent(ptr %worker, i64 %living)
  %base = load i64, ptr %extent
  %described = icmp ne i64 %base, 0
  %known = or i1 %described, %dead
  br i1 %known, label %tagged, label %untagged
tagged:
  ret ptr %extent
untagged:
  %bits = shl i64 %tag, $TAG_SHIFT
  %address = sub i64 %pointer, %bits
  %found = call ptr @search(ptr %worker, i64 %thread, i64 %address, i64 %count)
  ret ptr %found
}

; The kernel's own objects come first. A pointer that is inside none may be at the end of one.
define internal ptr @search(ptr %worker, i64 %thread, i64 %address, i64 %count) noinline {
  %inside = call ptr @scan(ptr %worker, i64 %thread, i64 %address, i64 $FIRST_TAG, i64 %count)
  %is.inside = icmp ne ptr %inside, null
  br i1 %is.inside, label %done, label %ends
ends:
  %before = sub i64 %address, 1
  %ending = call ptr @scan(ptr %worker, i64 %thread, i64 %before, i64 $FIRST_TAG, i64 %count)
  %is.end = icmp ne ptr %ending, null
  br i1 %is.end, label %done, label %foreign
foreign:
  %seen = call ptr @scan(ptr %worker, i64 %thread, i64 %address, i64 1, i64 $FIRST_TAG)
  %is.seen = icmp ne ptr %seen, null
  br i1 %is.seen, label %done, label %unknown
unknown:
  %question = getelementptr i8, ptr %worker, i64 $values
  store i64 %address, ptr %question
  %proceed = call i1 @hipc_ask(ptr %worker, i32 $LOCATE)
  %told = call ptr @scan(ptr %worker, i64 %thread, i64 %address, i64 1, i64 $FIRST_TAG)
  %is.told = icmp ne ptr %told, null
  %empty = call ptr @extent(ptr %worker, i64 0)
  %answer = select i1 %is.told, ptr %told, ptr %empty
  br label %done
done:
  %extent = phi ptr [%inside, %0], [%ending, %ends], [%seen, %foreign], [%answer, %unknown]
  ret ptr %extent
}

define internal ptr @scan(ptr %worker, i64 %thread, i64 %address, i64 %first, i64 %end) {
  br label %test
test:
  %tag = phi i64 [%first, %0], [%next, %look]
  %more = icmp ult i64 %tag, %end
  br i1 %more, label %look, label %missing
look:
  %next = add i64 %tag, 1
  %extent = call ptr @extent(ptr %worker, i64 %tag)
  %base = call i64 @base(ptr %extent, i64 %thread)
  %size.at = getelementptr i8, ptr %extent, i64 $readable
  %size = load i64, ptr %size.at
  %offset = sub i64 %address, %base
  %inside = icmp ult i64 %offset, %size
  br i1 %inside, label %found, label %test
found:
  ret ptr %extent
missing:
  ret ptr null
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
