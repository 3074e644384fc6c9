std = "lua51"
max_line_length = 140
exclude_files = {"web/node_modules", ".flashsale", "dist"}

-- Redis runs each script after these files, so their names are in scope.
local in_scope = {"redis", "cjson", "cmsgpack", "struct", "bit", "KEYS", "ARGV"}
for _, shared in ipairs({"lua/prelude.lua", "lua/stock.lua", "lua/holder.lua"}) do
  files[shared] = {new_read_globals = {(unpack or table.unpack)(in_scope)}}
  for line in io.lines(shared) do
    in_scope[#in_scope + 1] = line:match("^local function ([%w_]+)") or line:match("^local ([%w_]+)")
  end
end
files["lua"] = {read_globals = in_scope}

files["bench"] = {std = "luajit", read_globals = {"wrk"}, globals = {"setup", "init", "request", "done", "position", "worked"}}
