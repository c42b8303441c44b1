-- wrk script for serving.py. Arguments: a file of "session item" lines, the route (serenade, posts
-- or a path to GET), and the mean pause in ms between one connection's requests.

local requests, at, pause = {}, 0, 0

local function posted(path, body)
  return wrk.format("POST", path, { ["Content-Type"] = "application/json" }, body)
end

function init(args)
  local route = args[2]
  for line in io.lines(args[1]) do
    local session, item = line:match("(%S+) (%S+)")
    if route == "serenade" then
      local query = "/v1/recommend?session_id=%s&item_id=%s&user_consent=true"
      requests[#requests + 1] = wrk.format("GET", query:format(session, item))
    elseif route == "posts" then
      local click = ('{"session":"%s","item":%s}'):format(session, item)
      requests[#requests + 1] = posted("/v1/clicks", click)
      requests[#requests + 1] = posted("/v1/recommend", ('{"session":"%s","k":21}'):format(session))
    else
      requests[#requests + 1] = wrk.format("GET", route)
    end
  end
  pause = tonumber(args[3])
  if pause == 0 then delay = nil end
end

function request()
  at = at % #requests + 1
  return requests[at]
end

-- Exponential pauses on many connections come close to visitors who arrive independently.
function delay()
  return math.floor(-pause * math.log(1 - math.random()) + 0.5)
end

function done(summary, latency)
  local errors = summary.errors
  print(summary.requests, summary.duration / 1e6, latency:percentile(50) / 1e3,
    latency:percentile(99) / 1e3,
    errors.connect + errors.read + errors.write + errors.status + errors.timeout)
end
