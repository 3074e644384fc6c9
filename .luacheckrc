std = "lua51"
max_line_length = 140
exclude_files = {"web/node_modules", ".flashsale", "dist"}

-- Redis runs a script after some of these files, in this order, so their names are in scope.
local in_scope = {"redis", "cjson", "cmsgpack", "struct", "bit", "KEYS", "ARGV"}
for _, name in ipairs({"prelude", "stock", "holder", "line", "report", "entry", "turns", "rate", "batch", "wish"}) do
  local shared = "lua/" .. name .. ".lua"
  files[shared] = {new_globals = {(unpack or table.unpack)(in_scope)}}
  for line in io.lines(shared) do
    for declared in (line:match("^local function ([%w_]+)") or line:match("^local ([%w_, ]+)") or ""):gmatch("[%w_]+") do
      in_scope[#in_scope + 1] = declared
    end
  end
end
files["lua"] = {globals = in_scope}

files["bench"] = {std = "luajit", read_globals = {"wrk"}, globals = {"setup", "init", "request", "done", "position", "worked"}}
