-- Resident and swapped bytes by category, at each reading of a process's smaps. ?1 is the start of
-- the recording. A reading that came with a Java dump takes that dump's process and time.
SELECT coalesce(d.upid, s.upid) AS upid, coalesce(d.ts, s.ts) - ?1 AS time,
  CASE
    WHEN path GLOB '[[]anon:dalvik-*space*' OR path GLOB '/dev/ashmem/dalvik-*space*'
      THEN 'Java heap'
    WHEN path GLOB '[[]anon:dalvik-*' OR path GLOB '/dev/ashmem/dalvik-*'
      OR path GLOB '/memfd:jit-*' OR path_trimmed GLOB '*.art' THEN 'Java runtime'
    WHEN path GLOB '[[]anon:scudo:*' OR path GLOB '[[]anon:libc_malloc*'
      OR path GLOB '[[]anon:GWP-ASan*' OR path = '[heap]' THEN 'Native heap'
    WHEN path GLOB '[[]stack*' OR path GLOB '[[]anon:stack_and_tls*'
      OR path GLOB '[[]anon:thread*' THEN 'Thread stacks'
    WHEN path GLOB '/dev/kgsl*' OR path GLOB '/dev/mali*' OR path GLOB '/dev/dri/*'
      OR path GLOB '*dmabuf*' THEN 'Graphics'
    WHEN path GLOB '/dev/ashmem*' OR path GLOB '/memfd:*' THEN 'Shared memory'
    WHEN path_trimmed GLOB '*.so' OR path_trimmed GLOB '*.so.[0-9]*' OR path = '[anon:.bss]'
      THEN 'Native libraries'
    WHEN path_trimmed GLOB '*.apk' OR path_trimmed GLOB '*.jar' OR path_trimmed GLOB '*.dex'
      OR path_trimmed GLOB '*.[ov]dex' OR path_trimmed GLOB '*.oat' THEN 'Java code and resources'
    WHEN path GLOB '/*' THEN 'Other files'
    ELSE 'Other anonymous'
  END AS category,
  1024 * total(ifnull(swap_kb, 0) + max(ifnull(rss_kb, 0),
    ifnull(private_dirty_kb, 0) + ifnull(private_clean_resident_kb, 0)
    + ifnull(shared_dirty_resident_kb, 0) + ifnull(shared_clean_resident_kb, 0))) AS size
FROM profiler_smaps s
LEFT JOIN _smaps_range r ON s.id < r.end_id
  AND r.first_id = (SELECT max(first_id) FROM _smaps_range WHERE first_id <= s.id)
LEFT JOIN _dump d ON d.id = r.dump_id
GROUP BY 1, 2, 3
ORDER BY 1, 2
