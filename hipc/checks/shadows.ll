; Functions that the tracking of undefined values adds to a module. The notation is that of hipc/isel/cpu/support.ll.

; Keep the first misuse of an undefined value. Returns whether the kernel may go on, to see if a race explains it.
define internal i1 @note_misuse(ptr %worker, i64 %thread, i32 %site, i32 %cause) cold noinline {
  %site.at = getelementptr i8, ptr %worker, i64 $misuse_site
  %earlier = load i32, ptr %site.at
  %is.first = icmp eq i32 %earlier, 0
  br i1 %is.first, label %note, label %done
note:
  store i32 %site, ptr %site.at
  %thread.at = getelementptr i8, ptr %worker, i64 $misuse_thread
  store i64 %thread, ptr %thread.at
  %cause.at = getelementptr i8, ptr %worker, i64 $misuse_cause
  store i32 %cause, ptr %cause.at
  %flags = mul i32 $FROM_MEMORY, u0x01010101
  %flagged = and i32 %cause, %flags
  %from.memory = icmp ne i32 %flagged, 0
  ret i1 %from.memory
done:
  ret i1 true
}

; Copy part of a plane of shadow. Either may be null, for memory that lacks it: a source then has %default throughout.
define internal void @copy_plane(ptr %target, ptr %source, i64 %size, i8 %default) alwaysinline {
  %has.target = icmp ne ptr %target, null
  br i1 %has.target, label %write, label %done
write:
  %has.source = icmp ne ptr %source, null
  br i1 %has.source, label %copy, label %fill
copy:
  call void @llvm.memmove(ptr %target, ptr %source, i64 %size, i1 false)
  br label %done
fill:
  call void @llvm.memset(ptr %target, i8 %default, i64 %size, i1 false)
  br label %done
done:
  ret void
}

define internal void @repeat_pattern(ptr %target, i64 %size, ptr %pattern, i64 %period) {
entry:
  br label %repeat
repeat:
  %start = phi i64 [0, %entry], [%next, %repeat]
  %left = sub i64 %size, %start
  %length = call i64 @llvm.umin(i64 %left, i64 %period)
  %at = getelementptr i8, ptr %target, i64 %start
  call void @llvm.memcpy(ptr %at, ptr %pattern, i64 %length, i1 false)
  %next = add i64 %start, %length
  %more = icmp ult i64 %next, %size
  br i1 %more, label %repeat, label %done
done:
  ret void
}

; The cause of some bytes, if any was computed from an undefined value or if none is defined. Otherwise 0.
define internal i32 @misuse_by_copying(ptr %masks, ptr %causes, i64 %size, i8 %default) {
entry:
  %has.masks = icmp ne ptr %masks, null
  %has.bytes = icmp ne i64 %size, 0
  %matters = and i1 %has.masks, %has.bytes
  %has.causes = icmp ne ptr %causes, null
  br i1 %matters, label %look, label %harmless
look:
  %index = phi i64 [0, %entry], [%next, %weigh]
  %highest = phi i8 [0, %entry], [%highest.next, %weigh]
  %all = phi i1 [true, %entry], [%all.next, %weigh]
  %mask.at = getelementptr i8, ptr %masks, i64 %index
  %mask = load i8, ptr %mask.at
  %is.undefined = icmp ne i8 %mask, 0
  %reads = and i1 %is.undefined, %has.causes
  %assumed = select i1 %is.undefined, i8 %default, i8 0
  br i1 %reads, label %read, label %weigh
read:
  %cause.at = getelementptr i8, ptr %causes, i64 %index
  %own = load i8, ptr %cause.at
  br label %weigh
weigh:
  %cause = phi i8 [%assumed, %look], [%own, %read]
  %highest.next = call i8 @llvm.umax(i8 %highest, i8 %cause)
  %is.blank = icmp eq i8 %mask, -1
  %all.next = and i1 %all, %is.blank
  %next = add i64 %index, 1
  %more = icmp ult i64 %next, %size
  br i1 %more, label %look, label %judge
judge:
  %found = zext i8 %highest.next to i32
  %was.computed = icmp uge i32 %found, $COMPUTED
  %is.member = icmp ugt i32 %found, $PADDING
  %is.unset = and i1 %all.next, %is.member
  %is.misuse = or i1 %was.computed, %is.unset
  %result = select i1 %is.misuse, i32 %found, i32 0
  ret i32 %result
harmless:
  ret i32 0
}
