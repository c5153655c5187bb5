; Installs SwiftFile for one user. installer.py defines the names in ${CAPITALS}.
;
;   $INSTDIR\swiftfile.exe             the command, which runs the newest build
;   $INSTDIR\uninstall-swiftfile.exe
;   $INSTDIR\${BUILD}\                 Python, the package and the host
;
; A running host locks its libraries, so each build has its own directory. $INSTDIR may be shared
; with other programs, so nothing else in it is ever deleted.

Target amd64-unicode
SetCompressor /SOLID lzma
SetDateSave off
AllowSkipFiles off
RequestExecutionLevel user
ManifestDPIAware true

!include FileFunc.nsh
!include LogicLib.nsh
!include MUI2.nsh
!include WinMessages.nsh
!include WordFunc.nsh

!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\SwiftFile"
!define UNINSTALLER "uninstall-swiftfile.exe"
!define PYTHON '"$INSTDIR\${BUILD}\python.exe" -I'
; NSIS itself exits with 1 if the user cancels, and with 2 if a file cannot be written.
!define CANNOT_WRITE 2
!define STEP_FAILED 3
!define IN_USE 4

Name "SwiftFile"
OutFile "${OUTPUT}"
InstallDir "$LOCALAPPDATA\Programs\SwiftFile"
InstallDirRegKey HKCU "${UNINSTALL_KEY}" "InstallLocation"
BrandingText "SwiftFile ${VERSION}"

!define MUI_WELCOMEPAGE_TEXT "SwiftFile suggests folders and tags for your mail in Thunderbird. \
    It learns on this computer, and sends nothing anywhere.$\r$\n$\r$\nIt will be installed for \
    you alone, and added to Thunderbird, which may stay open."
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!define MUI_FINISHPAGE_TITLE "Now switch SwiftFile on"
!define MUI_FINISHPAGE_TEXT "1. Restart Thunderbird.$\r$\n2. In its menu, open Add-ons and Themes, \
    then Extensions.$\r$\n3. Switch SwiftFile on, unless it is on already.$\r$\n$\r$\nIf you have \
    never started Thunderbird on this computer, start it once, and run this installer again."
!define MUI_FINISHPAGE_NOREBOOTSUPPORT
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE "English"

!macro Fail status text
    MessageBox MB_ICONSTOP "${text}" /SD IDOK
    SetErrorLevel ${status}
    Abort
!macroend

; Runs a command with no window. Puts its exit status in $0, and its output in $1.
!macro Run command
    nsExec::ExecToStack `${command}`
    Pop $0
    Pop $1
!macroend

!macro RunOrFail command
    !insertmacro Run `${command}`
    ${If} $0 != 0
        !insertmacro Fail ${STEP_FAILED} "SwiftFile could not finish (status $0).$\n$\n$1"
    ${EndIf}
!macroend

; Sets the error flag if a program runs from this build: a loaded library cannot be written to.
!macro CheckUnused directory
    ClearErrors
    ${If} ${FileExists} "${directory}\${PYTHON_DLL}"
        FileOpen $0 "${directory}\${PYTHON_DLL}" a
        FileClose $0
    ${EndIf}
!macroend

; Calls a function for each SwiftFile build in $INSTDIR, with its directory in $R1.
!macro ForEachBuild function
    FindFirst $R0 $R1 "$INSTDIR\swiftfile-*"
    ${DoWhile} $R1 != ""
        StrCpy $R1 "$INSTDIR\$R1"
        ${If} ${FileExists} "$R1\${MARKER}"
            Call ${function}
        ${EndIf}
        FindNext $R0 $R1
    ${Loop}
    FindClose $R0
!macroend

!macro BroadcastPathChange
    SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=1000
!macroend

Function .onInit
    ; If the /D directory cannot be created, NSIS silently falls back to the default.
    System::Call "kernel32::GetCommandLineW() w .r0"
    ClearErrors
    ${WordFind} $0 " /D=" "E+1}" $1
    ${IfNot} ${Errors}
    ${AndIf} $1 != $INSTDIR
    ${AndIf} $1 != "$INSTDIR\"
        !insertmacro Fail ${CANNOT_WRITE} "SwiftFile cannot be installed in $1."
    ${EndIf}
FunctionEnd

Function RemoveIfSuperseded
    !insertmacro CheckUnused $R1
    ${IfNot} ${Errors}
    ${AndIf} $R1 != "$INSTDIR\${BUILD}"
        RMDir /r $R1
    ${EndIf}
FunctionEnd

Section "Files"
    ; If this build is running, its files are already installed.
    !insertmacro CheckUnused "$INSTDIR\${BUILD}"
    ${IfNot} ${Errors}
        SetOutPath "$INSTDIR\${BUILD}"
        ; The marker comes first, so that a partial installation is recognized and can be removed.
        File "${BUNDLE}/${MARKER}"
        File /r "${BUNDLE}/*"
        File "${LAUNCHERS}/swiftfile-host.exe"
    ${EndIf}

    SetOutPath $INSTDIR
    ; A command that is running cannot be replaced, but it can be renamed.
    Delete "$INSTDIR\swiftfile.exe.old"
    Rename "$INSTDIR\swiftfile.exe" "$INSTDIR\swiftfile.exe.old"
    File "${LAUNCHERS}/swiftfile.exe"
    Delete "$INSTDIR\swiftfile.exe.old"
    WriteUninstaller "$INSTDIR\${UNINSTALLER}"
SectionEnd

Section "Installed apps"
    WriteRegStr HKCU "${UNINSTALL_KEY}" "DisplayName" "SwiftFile"
    WriteRegStr HKCU "${UNINSTALL_KEY}" "DisplayVersion" "${VERSION}"
    WriteRegStr HKCU "${UNINSTALL_KEY}" "InstallLocation" $INSTDIR
    WriteRegStr HKCU "${UNINSTALL_KEY}" "UninstallString" '"$INSTDIR\${UNINSTALLER}"'
    WriteRegStr HKCU "${UNINSTALL_KEY}" "QuietUninstallString" '"$INSTDIR\${UNINSTALLER}" /S'
    WriteRegDWORD HKCU "${UNINSTALL_KEY}" "EstimatedSize" ${KILOBYTES}
    WriteRegDWORD HKCU "${UNINSTALL_KEY}" "NoModify" 1
    WriteRegDWORD HKCU "${UNINSTALL_KEY}" "NoRepair" 1
SectionEnd

Section "PATH"
    ; Python edits the PATH, because NSIS would truncate a long value.
    !insertmacro RunOrFail '${PYTHON} -m swiftfile.install.search_path add'
    ${If} $1 == "changed"
        WriteRegDWORD HKCU "${UNINSTALL_KEY}" "AddedToPath" 1
        !insertmacro BroadcastPathChange
    ${EndIf}
SectionEnd

Section "Thunderbird"
    !insertmacro RunOrFail '"$INSTDIR\swiftfile.exe" install'
    !insertmacro ForEachBuild RemoveIfSuperseded
SectionEnd

Function un.RequireUnused
    ${Do}
        !insertmacro CheckUnused $R1
        ${IfNot} ${Errors}
            Return
        ${EndIf}
        ${If} ${Cmd} `MessageBox MB_RETRYCANCEL "SwiftFile is running. Close Thunderbird, and \
            try again." /SD IDCANCEL IDCANCEL`
            SetErrorLevel ${IN_USE}
            Abort "Nothing was removed."
        ${EndIf}
    ${Loop}
FunctionEnd

Function un.RemoveBuild
    RMDir /r $R1
FunctionEnd

Section "un.Thunderbird"
    !insertmacro ForEachBuild un.RequireUnused
    ; An installation whose Python is gone must still be removable.
    ${IfNot} ${FileExists} "$INSTDIR\${BUILD}\python.exe"
        Return
    ${EndIf}
    !insertmacro RunOrFail '${PYTHON} -m swiftfile uninstall'

    ${GetParameters} $0
    ClearErrors
    ${GetOptions} $0 "/ERASE" $1
    ${IfNot} ${Errors}
    ${OrIf} ${Cmd} `MessageBox MB_YESNO|MB_ICONQUESTION|MB_DEFBUTTON2 "Also erase what SwiftFile \
        has learned, with your tag corrections? Your mail is not touched either way." /SD IDNO IDYES`
        !insertmacro RunOrFail '${PYTHON} -m swiftfile reset --yes'
    ${EndIf}

    ReadRegDWORD $0 HKCU "${UNINSTALL_KEY}" "AddedToPath"
    ${If} $0 == 1
        !insertmacro RunOrFail '${PYTHON} -m swiftfile.install.search_path remove'
        !insertmacro BroadcastPathChange
    ${EndIf}
SectionEnd

Section "un.Files"
    SetOutPath $TEMP
    !insertmacro ForEachBuild un.RemoveBuild
    Delete "$INSTDIR\swiftfile.exe"
    Delete "$INSTDIR\swiftfile.exe.old"
    ${If} ${FileExists} "$INSTDIR\${BUILD}"
    ${OrIf} ${FileExists} "$INSTDIR\swiftfile.exe"
        !insertmacro Fail ${IN_USE} "Some of SwiftFile's files in $INSTDIR are in use."
    ${EndIf}
    Delete "$INSTDIR\${UNINSTALLER}"
    RMDir $INSTDIR
    DeleteRegKey HKCU "${UNINSTALL_KEY}"
SectionEnd
