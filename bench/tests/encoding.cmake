# Runs the encoding benchmark on a tiny file. It must find its files right, and give each row a rate.
file(MAKE_DIRECTORY "${SCRATCH}")
execute_process(COMMAND ${WRITE_SAMPLE} baseline OUTPUT_FILE "${SCRATCH}/sample.jpg"
                COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${BENCH} --device cpu --memory-budget 8 --seconds 0.002 "${SCRATCH}"
                OUTPUT_VARIABLE table COMMAND_ERROR_IS_FATAL ANY)
foreach(coding standard optimised progressive)
  if(NOT table MATCHES "${coding} +libjpeg-turbo +cpu +[1-9][^\n]*\n +${coding} +jetpeg +cpu +[1-9]")
    message(FATAL_ERROR "no rates for the ${coding} coding:\n${table}")
  endif()
endforeach()
