-- Gives each run of hits its visit. Hits may arrive in any order, so a run can also come before a visit's start,
-- and give it a new entry, or fill the gap between two visits, and make them one.
--
-- A user's or a browser's key holds a record for each recent visit: two numbers that add up to the visit's id, its
-- first and last millisecond, and how it was seen.
-- A browser's last record may be a claim instead: a user's number, when they signed in, and their last hit there.
local RECORD, RECORD_BYTES = '<di4i4i4B', 21
local FROM_CODE, IN_BROWSER, ONLY_UNSURE, CLAIM = 0, 1, 2, 3
local NEVER = -1

local function pack_record(...) return struct.pack(RECORD, ...) end

local function unpack_record(records, at)
  local id, number, first, last, seen = struct.unpack(RECORD, records, at)
  -- A visit that was open during an upgrade has only its second number.
  return (id >= 1 and id < 2 ^ 53 and id or 0) + number, first, last, seen
end

local records_by_key, claims = {}, {}  -- What is to be written.
local idle, absorbed, user_ids_key
-- The visit that the run in hand belongs to. These are not a table, which would cost a fifth more time.
local visit, began, ended, in_browser

local function records_of(key)
  local records = records_by_key[key]
  if records then return records end
  records = redis.call('GET', key) or ''
  if records:byte(-1) == CLAIM then
    local number, since, last = unpack_record(records, #records - RECORD_BYTES + 1)
    local user = redis.call('HGET', user_ids_key, number)  -- None once they are erased.
    if user then claims[key] = {user = user, since = since, last = last} end
    records = records:sub(1, -RECORD_BYTES - 1)
  end
  records_by_key[key] = records
  return records
end

-- Joins the key's visits that lie near the run, and began by `latest`, into its visit. Returns the other records.
local function join_near(key, first, last, latest)
  local records, others = records_of(key), ''
  for at = 1, #records, RECORD_BYTES do
    local number, its_first, its_last, seen = unpack_record(records, at)
    local is_apart = first - its_last >= idle or its_first - last >= idle or (its_first > latest and seen ~= ONLY_UNSURE)
    if is_apart then
      others = others .. records:sub(at, at + RECORD_BYTES - 1)
    else
      if not visit or its_first < began then visit, number, began = number, visit, its_first end
      if number then absorbed[#absorbed + 1] = string.format('[%d,%d]', number, visit) end
      if its_last > ended then ended = its_last end
      if seen == IN_BROWSER then in_browser = true end
    end
  end
  return others
end

-- The id and last millisecond of a visit of the key's that lies near, or nothing.
local function find_near(key, first, last)
  local records = records_of(key)
  for at = 1, #records, RECORD_BYTES do
    local number, its_first, its_last = unpack_record(records, at)
    if first - its_last < idle and its_first - last < idle then return number, its_last end
  end
end

-- The claim that an anonymous run falls under: it came before the sign-in, or cannot tell and follows the user.
local function claim_on(key, first, last, is_unsure)
  records_of(key)
  local claim = claims[key]
  if not claim then return nil end
  if first <= claim.since then return claim.since - last < idle and claim end
  if not is_unsure or math.abs(first - claim.last) >= idle then return nil end
  local _, last_anonymous = find_near(key, first, last)
  return not (last_anonymous and last_anonymous > claim.last) and claim
end

-- A user's run, in a browser. If they have just signed in, the visit that the browser began goes on as theirs.
local function take_over(key, user, first, last)
  local has_just_signed_in = not in_browser
  records_by_key[key] = join_near(key, first, last, has_just_signed_in and last or NEVER)
  local claim = claims[key]
  if has_just_signed_in or not claim or claim.user ~= user then
    claims[key] = {user = user, since = has_just_signed_in and first or NEVER, last = last}
  else
    claim.since, claim.last = math.min(claim.since, first), math.max(claim.last, last)
  end
end

-- Writes nothing. The day gains fields of its line in the journal: for each run its visit, or -1, and that visit's
-- seconds so far, or -1 if the run may not begin one; and pairs of a visit and the one that it turned out to be part of.
local function assign_visits(batch, day)
  local runs, prefix, visits, seconds = day.runs, day.visits_prefix, {}, {}
  idle, absorbed, user_ids_key = batch.idle_milliseconds, {}, batch.keys.user_ids
  for run = 1, #runs / 4 do
    local whose, browser, first, last = unpack(runs, 4 * run - 3, 4 * run)
    local kind, key = day.kinds:sub(run, run), prefix .. whose
    local claim = whose == browser and claim_on(key, first, last, kind ~= 'p')
    if claim then key = prefix .. batch.user_prefix .. claim.user end

    if kind == 'j' then
      visits[run], seconds[run] = string.format('%d', find_near(key, first, last) or -1), '-1'
    else
      visit, began, ended, in_browser = nil, math.huge, last, false
      local others = join_near(key, first, last, math.huge)
      if claim then
        records_by_key[prefix .. browser] = join_near(prefix .. browser, first, last, claim.since)
        claim.last = math.max(claim.last, kind == 'u' and last or 0)
      elseif browser ~= whose and browser ~= '' then
        take_over(prefix .. browser, whose:sub(#batch.user_prefix + 1), first, last)
      end

      local seen = FROM_CODE
      visit, began = visit or batch.first_visit + run - 1, math.min(began, first)
      if in_browser or browser ~= '' then seen = (in_browser or kind == 'p') and IN_BROWSER or ONLY_UNSURE end
      records_by_key[key] = others .. pack_record(visit, 0, began, ended, seen)
      -- cjson is slow with numbers.
      visits[run], seconds[run] = string.format('%d', visit), string.format('%d', (ended - began) / 1000)
    end
  end
  day.visits = '"visits":[' .. table.concat(visits, ',') .. '],"seconds":[' .. table.concat(seconds, ',')
    .. '],"joined":[' .. table.concat(absorbed, ',') .. ']'
end

local function write_open_visits(batch, number_of)
  for key, records in pairs(records_by_key) do
    local claim = claims[key]
    if claim then
      records = records .. pack_record(0, number_of(claim.user), claim.since, claim.last, CLAIM)
    end
    if records == '' then redis.call('DEL', key) else redis.call('SET', key, records, 'EX', batch.visit_seconds) end
  end
end
