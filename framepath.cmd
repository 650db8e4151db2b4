@echo off
rem Double-clicked, it opens framepath's app. With arguments, it is the framepath command.
setlocal
set "STATUS=1"
set "DEFAULT="
if "%~1"=="" set "DEFAULT=app"
if not exist "%~dp0python\python.exe" goto checkout

rem This folder may be read-only, so bytecode is kept in the user's cache.
"%~dp0python\python.exe" -X "pycache_prefix=%LOCALAPPDATA%\framepath\Cache\bytecode" -m framepath %DEFAULT% %*
set "STATUS=%ERRORLEVEL%"
goto end

:checkout
rem The download has its own Python. A checkout gets one from uv.
if not exist "%~dp0dev.py" goto not_extracted
rem winget adds one of these to PATH, but only for windows that open later.
set "PATH=%PATH%;%LOCALAPPDATA%\Microsoft\WinGet\Links"
set "PATH=%PATH%;%LOCALAPPDATA%\Microsoft\WinGet\Packages\astral-sh.uv_Microsoft.Winget.Source_8wekyb3d8bbwe"
call uv --version >nul 2>&1
if not errorlevel 1 goto has_uv
echo framepath needs uv, a small program that fetches Python for it. 1>&2
set "ANSWER=n"
set /p "ANSWER=Install uv with winget now? [y/N] " 1>&2
if /i not "%ANSWER:~0,1%"=="y" goto no_uv
call winget install --exact --id astral-sh.uv --source winget 1>&2
call uv --version >nul 2>&1
if errorlevel 1 goto no_uv

:has_uv
rem Without --isolated, uv would take the Python in .venv, which dev.py may have to replace.
uv run --isolated --no-project --python cpython-3.12-windows-x86_64 "%~dp0dev.py" %DEFAULT% %*
set "STATUS=%ERRORLEVEL%"
goto end

:not_extracted
echo framepath.cmd needs the rest of its folder. Extract the whole download, and run it from there. 1>&2
goto end

:no_uv
echo framepath can't run without uv. Install it from https://docs.astral.sh/uv/ and run this again. 1>&2

:end
rem A double-clicked window would close before its error could be read.
if defined DEFAULT if not "%STATUS%"=="0" pause
exit /b %STATUS%
